"""How options act and learn, in compiled code.

Policy 0 is the behaviour, and the others are options. A choice is an action, or the number of actions plus an option.
The behaviour is learned as an option that may start anywhere and never ends.
"""

from typing import NamedTuple

import numpy as np

from surprise_wrappers.support.compiled import compiled_in_place as compiled


class Tables(NamedTuple):
    allowed: np.ndarray  # (states, choices): the actions last seen to be available, then the initiation sets
    ends: np.ndarray  # (states, policies): beta
    values: np.ndarray  # (states, policies, choices): Q
    worth: np.ndarray  # (states, policies): 1 where the option ends, and elsewhere V
    rewards: np.ndarray  # (states, policies): the model's R
    arrivals: np.ndarray  # (states, endings): the model's P, which is 0 but for the states where an option ends
    endings: np.ndarray  # (endings,): those states, option by option
    first_ending: np.ndarray  # (policies + 1,): where each option's begin
    calls: np.ndarray  # (policies, policies): the steps of learning in which one policy deferred to another


@compiled
def _can_start(t: Tables, state: int, option: int) -> bool:
    return t.allowed[state, t.allowed.shape[1] - t.ends.shape[1] + option] and not t.ends[state, option]


@compiled
def _best(t: Tables, state: int, policy: int, mask: np.ndarray, barred: int) -> tuple[float, int, int]:
    """The highest value, how many actions have it, and the option that beats them all or else 0."""
    actions, top, ties, called = t.allowed.shape[1] - t.ends.shape[1], -np.inf, 0, 0
    for action in range(actions):
        if mask[action]:
            value = t.values[state, policy, action]
            ties = 1 if value > top else ties + (value == top)
            top = max(top, value)
    for option in range(1, t.ends.shape[1]):
        if (
            not barred >> option & 1
            and _can_start(t, state, option)
            and t.values[state, policy, actions + option] > top
        ):
            top, called = t.values[state, policy, actions + option], option
    return top, ties, called


@compiled
def _descend(t: Tables, state: int, policy: int, mask: np.ndarray, counted: bool) -> tuple[int, float, int]:
    """Follow calls down to the policy that picks an action. No option is called while it waits for another."""
    barred = 0
    while True:
        barred |= 1 << policy
        top, ties, called = _best(t, state, policy, mask, barred)
        if not called:
            return policy, top, ties
        t.calls[policy, called] += counted
        policy = called


@compiled
def _any_choice(t: Tables, state: int, mask: np.ndarray, choices: int, draw: float) -> int:
    actions, count = len(mask), 0
    for choice in range(choices):
        count += mask[choice] if choice < actions else _can_start(t, state, choice - actions)
    skip = int(draw * count)
    for choice in range(choices):
        skip -= mask[choice] if choice < actions else _can_start(t, state, choice - actions)
        if skip < 0:
            return choice
    return 0


@compiled
def act(
    t: Tables,
    mask: np.ndarray,
    draws: np.ndarray,
    state: int,
    running: int,
    epsilon: float,
    slip: float,
    quit: float,
    counted: bool,
) -> tuple[int, int]:
    """The next action, and the option that is now running or else 0. ``draws`` holds four uniform numbers.

    The behaviour explores with chance ``epsilon``. At each step a running option is given up with chance ``quit``,
    and takes a random action with chance ``slip``.
    """
    actions = len(mask)
    if running and (t.ends[state, running] or draws[0] < quit):
        running = 0
    if not running and draws[1] < epsilon:
        choice = _any_choice(t, state, mask, t.allowed.shape[1], draws[1] / epsilon)
        if choice < actions:
            return choice, 0
        running = choice - actions
    elif not running:
        running = _best(t, state, 0, mask, 0)[2]
    if running and draws[2] < slip:
        return _any_choice(t, state, mask, actions, draws[3]), running
    policy, top, ties = _descend(t, state, running, mask, counted)
    skip = int(draws[3] * ties)
    for action in range(actions):
        skip -= mask[action] and t.values[state, policy, action] == top
        if skip < 0:
            return action, running
    return 0, running


@compiled
def learn(
    t: Tables,
    alpha: float,
    gamma: float,
    mask: np.ndarray,
    state: int,
    action: int,
    reward: float,
    bonus: float,
    after: int,
    terminated: bool,
) -> None:
    """One transition teaches every option. ``mask`` holds the actions that were available."""
    actions, policies = len(mask), t.ends.shape[1]
    for choice in range(actions):
        t.allowed[state, choice] = mask[choice]
    for option in range(1, policies):
        t.allowed[state, actions + option] |= t.allowed[after, actions + option]
        if t.allowed[state, actions + option]:
            policy, top, _ = _descend(t, state, option, mask, False)
            if t.values[state, policy, action] == top:
                onward = 0.0 if terminated or t.ends[after, option] else gamma
                t.rewards[state, option] += alpha * (
                    reward + onward * t.rewards[after, option] - t.rewards[state, option]
                )
                for k in range(t.first_ending[option], t.first_ending[option + 1]):
                    target = gamma * (t.endings[k] == after) + onward * t.arrivals[after, k]
                    t.arrivals[state, k] += alpha * (target - t.arrivals[state, k])

    for policy in range(policies):
        if policy and not t.allowed[state, actions + policy]:
            continue
        future = t.worth[after, policy] if t.ends[after, policy] or not terminated else 0.0
        target = reward + (0.0 if policy else bonus) + gamma * future
        t.values[state, policy, action] += alpha * (target - t.values[state, policy, action])
        for option in range(1, policies):
            if option != policy and _can_start(t, state, option):
                target = t.rewards[state, option]
                for k in range(t.first_ending[option], t.first_ending[option + 1]):
                    target += t.arrivals[state, k] * t.worth[t.endings[k], policy]
                t.values[state, policy, actions + option] += alpha * (
                    target - t.values[state, policy, actions + option]
                )
        if not t.ends[state, policy]:
            t.worth[state, policy] = _best(t, state, policy, mask, 1 << policy)[0]
