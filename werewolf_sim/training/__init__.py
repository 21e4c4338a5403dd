"""Werewolf as a text environment, for training language models. `docs/guides/training.md` explains it."""

from werewolf_sim.training.env import TextEnv
from werewolf_sim.training.episode import Episode
from werewolf_sim.training.rewards import Problem, Step

__all__ = ["Episode", "Problem", "Step", "TextEnv"]
