"""Runs as people read them: transcripts, reports and the viewer."""
