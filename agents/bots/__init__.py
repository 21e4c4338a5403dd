"""The parts that `heuristic` and `bayes` are made of."""
