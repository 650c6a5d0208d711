"""Four stages, in order: sources, formats, clean and merge."""
