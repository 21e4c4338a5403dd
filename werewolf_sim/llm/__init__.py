"""Talking to models: prompts, replies, and a client that stores, retries and budgets."""
