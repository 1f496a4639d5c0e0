"""How often the agent solves its task."""
