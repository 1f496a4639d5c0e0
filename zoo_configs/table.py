"""The table of agent settings behind every zoo config but the paper's."""

from copy import deepcopy
from typing import Any

Entry = dict[str, Any]

CALLBACK = "surprise_wrappers.IntrinsicRewardCallback"

_SHARED: Entry = {
    "n_envs": 10,
    "n_steps": 500,
    "gae_lambda": 0.95,
    "normalize": {"norm_obs": True, "norm_reward": False},
}
_AGENTS: dict[str, Entry] = {
    "trpo": {"batch_size": 500, "n_critic_updates": 5, "cg_max_steps": 10, "cg_damping": 0.1},
    "ppo": {"batch_size": 250, "n_epochs": 5, "learning_rate": 1e-3},
}
# VecNormalize refuses these tasks' observations.
_DISCRETE = [f"surprise/{name}-v0" for name in ("Playroom", "PlayroomMonkey", "BlindCliffwalk")]
# Steps, the policy's hidden layers, TRPO's KL step, and the discount.
_TASKS: dict[str, tuple[int, list[int], float, float]] = {
    # With a discount of 0.995, some seeds put the goal off to collect the bonus.
    "surprise/SparseMountainCar-v0": (150_000, [32], 0.01, 0.99),
    "surprise/SparseCartpoleSwingup-v0": (750_000, [32], 0.01, 0.995),
    "surprise/SparseHalfCheetah-v0": (1_000_000, [64, 32], 0.05, 0.995),
    "surprise/SparseSwimmer-v0": (1_000_000, [64, 32], 0.05, 0.995),
    "surprise/SwimmerGather-v0": (10_000_000, [64, 32], 0.01, 0.995),
    **{
        f"surprise/{game}Ram-v0": (10_000_000, [64, 32], 0.01, 0.995)
        for game in ("Pong", "BankHeist", "Freeway", "Venture")
    },
    **dict.fromkeys(_DISCRETE, (500_000, [64, 64], 0.01, 0.995)),
    "default": (500_000, [64, 64], 0.01, 0.995),
}


class Hyperparams(dict[str, Entry]):
    """Hands out copies, because the zoo deletes keys from an entry as it reads it."""

    def __getitem__(self, env_id: str) -> Entry:
        return deepcopy(super().__getitem__(env_id))


def entry_for(algorithm: str, env_id: str) -> Entry:
    """A new zoo entry with no bonus. Algorithms other than TRPO and PPO keep SB3's defaults."""
    steps, layers, kl_step, gamma = _TASKS.get(env_id, _TASKS["default"])
    entry: Entry = {"policy": "MlpPolicy", "n_timesteps": steps}
    if algorithm in _AGENTS:
        entry |= {
            **_SHARED,
            **_AGENTS[algorithm],
            "gamma": gamma,
            "policy_kwargs": {"net_arch": {"pi": layers, "vf": [64, 64]}},
        }
    if env_id in _DISCRETE:
        entry.pop("normalize", None)
    if algorithm == "trpo":
        entry["target_kl"] = kl_step
    return deepcopy(entry)


def hyperparams_for(algorithm: str, bonus: str | None) -> dict[str, Entry]:
    """The zoo's ``hyperparams`` for every task. The bonus changes the ``callback`` key and no other."""
    extra = {} if bonus is None else {"callback": [{CALLBACK: {"bonus": bonus}}]}
    return Hyperparams({env_id: entry_for(algorithm, env_id) | extra for env_id in _TASKS})
