"""The dashboard: its server, access checks, filters, and how blocks are drawn."""
