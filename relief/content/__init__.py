"""Sentences, tables and figures that pages and documents share. Each sentence about a result is derived from it."""
