"""Stage 3: from text to dates, outcomes, amounts and IDs."""
