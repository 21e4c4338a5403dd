"""Studies of stored games: playing on from a position, and quizzing an agent in many."""
