"""Stage 1: where bytes come from. Files, folders, the Bureau and the generated sample."""
