"""Experiments, schedules, and playing them: in worker processes and on the event loop."""
