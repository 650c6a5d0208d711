"""Stage 2: from bytes to tables of text, with their headers recognised."""
