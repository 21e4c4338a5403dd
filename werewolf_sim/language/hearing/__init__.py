"""Turning the words of a speech into statements."""
