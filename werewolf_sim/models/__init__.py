"""Paid calls: the backends, their faults and retries, and the budget."""
