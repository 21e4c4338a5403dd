"""Every word that a model reads, in one folder for each language."""
