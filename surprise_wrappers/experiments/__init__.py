"""Many-seed comparisons of bonuses, through the RL Zoo. No wrapper imports this."""

from surprise_wrappers.experiments.benchmark import Benchmark, bench
from surprise_wrappers.experiments.comparison import Comparison, compare

__all__ = ["Benchmark", "Comparison", "bench", "compare"]
