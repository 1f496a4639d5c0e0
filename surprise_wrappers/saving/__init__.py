"""The file format of a bonus's state, and its migrations."""
