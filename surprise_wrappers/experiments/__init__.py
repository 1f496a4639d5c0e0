"""Many-seed comparisons of bonuses, through the RL Zoo. No wrapper imports this."""

from surprise_wrappers.experiments.comparison import Comparison, compare

__all__ = ["Comparison", "compare"]
