"""What is said about a run, as blocks that the pages and the printed reports both show."""
