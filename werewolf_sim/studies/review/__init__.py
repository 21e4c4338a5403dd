"""Finding where a game was won and lost, by playing on from its positions."""
