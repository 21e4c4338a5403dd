"""Events in words, and text made safe for where it is going."""
