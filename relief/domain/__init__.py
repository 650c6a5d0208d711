"""Fields, labels, date coverage and the account of rows read, each declared once."""
