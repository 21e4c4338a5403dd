"""The built-in agents, and the base classes for your own."""
