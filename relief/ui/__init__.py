"""The dashboard: its widgets, and how blocks are drawn."""
