"""A run on disk: one folder, one SQLite database, one writer."""
