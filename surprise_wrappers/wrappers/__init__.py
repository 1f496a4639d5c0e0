"""Adapters from each kind of env to the core."""
