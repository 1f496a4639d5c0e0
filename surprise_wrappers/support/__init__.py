"""Plumbing that knows nothing of bonuses."""
