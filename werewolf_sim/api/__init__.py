"""The classes and functions that `werewolf_sim` exports and that need its upper packages."""
