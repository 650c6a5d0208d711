"""Questions answered from a finished run. One table serves the page, the export and the report."""
