"""The default bonus. docs/how-it-works.md has its formula."""

from collections.abc import Collection

from surprise_wrappers.bonuses.action_surprisal import ActionSurprisal
from surprise_wrappers.bonuses.adaptive_weight import AdaptiveWeight, EarlyFade
from surprise_wrappers.bonuses.handover import Handover
from surprise_wrappers.bonuses.mix import Sum
from surprise_wrappers.bonuses.novelty import Novelty


def auto(without: Collection[str] = ()) -> AdaptiveWeight:
    novelty, fade = Novelty(use_model="surprisal" not in without), "fade" not in without
    states = Handover({novelty: 1.0 * ("novelty" not in without)}, frontier_share=1.0 * ("frontier" not in without))
    # Scored anew, every action but the policy's would pay, and Q-values that count on that outgrow the goal.
    actions = EarlyFade(ActionSurprisal(), fade, in_replay=False)
    both = Sum({states: 1 / 4, actions: 1 / 6 * ("action_surprisal" not in without)})
    return AdaptiveWeight(both, reward_scale="reward_scale" not in without, fade=fade)
