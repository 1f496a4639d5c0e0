"""Intrinsically motivated options, after Singh, Barto and Chentanez 2004. See docs/skills.md."""
