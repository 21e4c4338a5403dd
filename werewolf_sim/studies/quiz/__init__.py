"""The quiz: agents answer the same positions of stored games, and each answer is scored."""
