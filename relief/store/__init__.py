"""Runs (DuckDB), which one is live, and the journal of what people decided (SQLite)."""
