"""The default bonus. docs/how-it-works.md has its formula."""

from collections.abc import Collection

from surprise_wrappers.bonuses.adaptive_weight import AdaptiveWeight
from surprise_wrappers.bonuses.handover import Handover


def auto(without: Collection[str] = ()) -> AdaptiveWeight:
    shares = {"surprisal": 0.5 * ("surprisal" not in without), "novelty": 1.0 * ("novelty" not in without)}
    mix = Handover(shares, frontier_share=1.0 * ("frontier" not in without))
    return AdaptiveWeight(mix, reward_scale="reward_scale" not in without, fade="fade" not in without)
