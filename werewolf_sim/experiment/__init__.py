"""What to play: the experiment file, its agents and plug-ins, and its schedule."""
