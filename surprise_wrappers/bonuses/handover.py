"""A mix in which the frontier takes over as the world turns out to be wide."""

import math
from collections.abc import Mapping
from typing import Any

from surprise_wrappers.bonuses.frontier import Frontier
from surprise_wrappers.bonuses.mix import Mix

WIDE = 200.0  # the frontier's span, in steps, at which it has half the say


class Handover(Mix):
    """The frontier's share is multiplied by ``1 / (1 + (200 / span) ** 4)``, and the others' by 1 less that.

    Where the agent can travel far, every step would be new, and novelty would not say where to go.
    """

    def __init__(self, shares: Mapping[Any, float], frontier_share: float = 1) -> None:
        self.frontier = Frontier()
        super().__init__({**shares, self.frontier: frontier_share})

    def setup(self) -> None:
        if self.context.settings.scaling == "paper":
            raise ValueError("scaling='paper' does not go with the default bonus. Change one of them.")
        super().setup()

    def divisor(self, shares: dict[str, float]) -> float:
        """A part that is still waiting for its scale does not leave its say to the others."""
        return math.hypot(*shares.values())

    def present_shares(self) -> dict[str, float]:
        *others, (frontier, share) = self.shares.items()
        near = 1 / (1 + (min(self.frontier.span, 1e9) / WIDE) ** 4) if share else 1.0
        return {name: near * each for name, each in others} | {frontier: (1 - near) * share}
