"""Small, quick tasks, each of which defeats exploration in one way."""
