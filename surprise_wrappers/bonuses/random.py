"""Achiam and Sastry 2017 (arXiv:1703.01732), section 4: a baseline."""

from surprise_wrappers.bonuses.surprisal import Surprisal


class RandomSurprisal(Surprisal):
    """Surprisal under the initial model. The core never fits it, and keeps its first units."""
