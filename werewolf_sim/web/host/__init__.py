"""People at the table, each in a browser of his own."""
