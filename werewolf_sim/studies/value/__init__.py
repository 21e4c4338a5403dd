"""The wolves' chance of winning from a position, as a small fitted model sees it."""
