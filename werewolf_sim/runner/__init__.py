"""Playing a plan: in worker processes, on a cluster and on the event loop, and resuming it."""
