"""What the default bonus does on every step besides the model's formula, in compiled code."""

import numpy as np

from surprise_wrappers.bonuses.auto.extent import bounded
from surprise_wrappers.compiled import compiled

CELL_BITS = 18  # cells are hashed into a table of this many bits
RECENT = 4096  # steps whose novelty sets its scale
FIRST_EPISODES = 10
LONG_EPISODE = 1000  # steps, after which an episode can succeed again

# The rows of `plan`, which has a column for each entry of the observation.
CELL_MIDDLE, CELLS_A_UNIT, HASH_FACTOR, FRONTIER_CENTRE, FRONTIER_WEIGHT = range(5)
# The rows of `tables`: each cell's visits up to the last fit, and the last episode that was in it.
VISITS, VISITOR = range(2)
# The columns of `episodes`, which has a row for each env.
NAME, RETURN, LENGTH, SUCCEEDED, LAST_REWARD = range(5)
# The places in `tally`. The first episodes' returns follow them.
STEPS, SUCCESSES, ENDED, BAR, LONGEST, BEST_REWARD, REWARD_SIZES, REWARD_CHANGES, REWARDS, FIRST_RETURNS = range(10)


@compiled
def _cell(plan: np.ndarray, row: np.ndarray) -> int:
    """The place of s' in the tables. The sum is of whole numbers, so its order does not matter."""
    total, change = 0.0, row[len(row) - plan.shape[1] :]
    for i in range(plan.shape[1]):
        index = (bounded(row[i] + change[i]) - plan[CELL_MIDDLE, i]) * plan[CELLS_A_UNIT, i]
        total += np.rint(min(max(index, -65536.0), 65536.0)) * plan[HASH_FACTOR, i]
    mixed = np.uint64(np.int64(total)) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(mixed >> np.uint64(64 - CELL_BITS))  # type: ignore[return-value]


@compiled
def _own_place(cell: int, env: int) -> int:
    """Envs that are in the same cell must not erase each other's visit."""
    return (cell + 40503 * env) % (1 << CELL_BITS)


@compiled
def _novelty(tables: np.ndarray, episodes: np.ndarray, cell: int, env: int) -> float:
    return (tables[VISITOR, _own_place(cell, env)] != episodes[env, NAME]) / np.sqrt(tables[VISITS, cell] + 1.0)


@compiled
def _frontier(plan: np.ndarray, row: np.ndarray) -> float:
    total, change = 0.0, row[len(row) - plan.shape[1] :]
    for i in range(plan.shape[1]):
        total += plan[FRONTIER_WEIGHT, i] * (bounded(row[i] + change[i]) - plan[FRONTIER_CENTRE, i]) ** 2
    return total


@compiled
def frontiers(plan: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.array([_frontier(plan, rows[k]) for k in range(len(rows))])


@compiled
def count_visits(plan: np.ndarray, tables: np.ndarray, rows: np.ndarray) -> None:
    for k in range(len(rows)):
        tables[VISITS, _cell(plan, rows[k])] += 1


@compiled
def pay(
    plan: np.ndarray,
    tables: np.ndarray,
    episodes: np.ndarray,
    scales: np.ndarray,
    rows: np.ndarray,
    envs: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add novelty and the frontier to ``out``. Each has a row of ``scales``: low, high, centre and factor."""
    for k in range(len(rows)):
        for part in range(2):
            if scales[part, 3]:
                raw = _frontier(plan, rows[k]) if part else _novelty(tables, episodes, _cell(plan, rows[k]), envs[k])
                out[k] += (min(max(raw, scales[part, 0]), scales[part, 1]) - scales[part, 2]) * scales[part, 3]


@compiled
def start_episode(episodes: np.ndarray, env: int) -> None:
    episodes[env, NAME] = (episodes[env, NAME] + len(episodes)) % 2**31
    episodes[env, RETURN:] = 0


@compiled
def _judge(tally: np.ndarray, episode: np.ndarray, reward: float, done: bool) -> None:
    """An episode succeeds once its return is positive, or if it ends above the first episodes' median."""
    tally[REWARDS] += 1
    tally[REWARD_SIZES] += abs(reward)
    tally[REWARD_CHANGES] += reward != episode[LAST_REWARD]
    episode[LAST_REWARD] = reward
    tally[BEST_REWARD], tally[LONGEST] = max(tally[BEST_REWARD], reward), max(tally[LONGEST], episode[LENGTH])
    if not episode[SUCCEEDED] and episode[RETURN] > (tally[BAR] if done else 0):
        tally[SUCCESSES] += 1
        episode[SUCCEEDED] = 1
    if episode[LENGTH] % LONG_EPISODE == 0:
        episode[SUCCEEDED] = 0
    if done and tally[ENDED] < FIRST_EPISODES:
        tally[FIRST_RETURNS + int(tally[ENDED])] = episode[RETURN]
        tally[ENDED] += 1
        if tally[ENDED] == FIRST_EPISODES:
            tally[BAR] = min(np.median(tally[FIRST_RETURNS:]), 0)


@compiled
def follow(
    plan: np.ndarray,
    tables: np.ndarray,
    episodes: np.ndarray,
    tally: np.ndarray,
    recent: np.ndarray,
    outcomes: np.ndarray,
    task_weight: float,
    rows: np.ndarray,
    envs: np.ndarray,
    learn: bool,
) -> None:
    """Move each env's episode on by a step. ``outcomes`` holds the steps' rewards, and then their ends."""
    for k, env in enumerate(envs):
        cell, reward, done = _cell(plan, rows[k]), bounded(task_weight * outcomes[0, k]), outcomes[1, k] > 0
        episodes[env, RETURN] += reward
        episodes[env, LENGTH] += 1
        if learn:
            place = int(tally[STEPS]) % RECENT
            recent[place, 0], recent[place, 1] = _novelty(tables, episodes, cell, env), cell
            tally[STEPS] += 1
            _judge(tally, episodes[env], reward, done)
        tables[VISITOR, _own_place(cell, env)] = episodes[env, NAME]
        if done:
            start_episode(episodes, env)
