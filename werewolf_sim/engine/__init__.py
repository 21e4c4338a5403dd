"""The rules alone: no input or output, no wording, no clock."""
