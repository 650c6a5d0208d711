"""Stage 4: from the rows of many files to one history, with each complaint once."""
