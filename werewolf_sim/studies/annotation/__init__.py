"""Judges and probes: a model answers questions about stored games."""
