"""The built-in protocols for talk and ballots. They use the same interface as plug-ins."""
