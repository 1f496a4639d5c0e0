"""The one table of agent settings behind every zoo config."""

from copy import deepcopy
from typing import Any

Entry = dict[str, Any]

CALLBACK = "surprise_wrappers.IntrinsicRewardCallback"

_SHARED: Entry = {
    "policy": "MlpPolicy",
    "n_envs": 10,
    "n_steps": 500,
    "gamma": 0.995,
    "gae_lambda": 0.95,
    "normalize": {"norm_obs": True, "norm_reward": False},
}
_AGENTS: dict[str, Entry] = {
    "trpo": {"batch_size": 500, "n_critic_updates": 5, "cg_max_steps": 10, "cg_damping": 0.1},
    "ppo": {"batch_size": 250, "n_epochs": 5, "learning_rate": 1e-3},
}
# Steps, the policy's hidden layers, and TRPO's KL step.
_TASKS: dict[str, tuple[int, list[int], float]] = {
    "surprise/SparseMountainCar-v0": (150_000, [32], 0.01),
    "surprise/SparseCartpoleSwingup-v0": (750_000, [32], 0.01),
    "surprise/SparseHalfCheetah-v0": (1_000_000, [64, 32], 0.05),
    "surprise/SparseSwimmer-v0": (1_000_000, [64, 32], 0.05),
    "default": (500_000, [64, 64], 0.01),
}
ALGORITHMS = tuple(_AGENTS)


class _Hyperparams(dict[str, Entry]):
    """Hands out copies, because the zoo deletes keys from an entry as it reads it."""

    def __getitem__(self, env_id: str) -> Entry:
        return deepcopy(super().__getitem__(env_id))


def hyperparams_for(algorithm: str, bonus: str | None) -> dict[str, Entry]:
    """The zoo's ``hyperparams`` for every task. The bonus changes the ``callback`` key and no other."""
    table = _Hyperparams()
    for env_id, (steps, layers, kl_step) in _TASKS.items():
        entry = {**_SHARED, **_AGENTS[algorithm], "n_timesteps": steps}
        entry["policy_kwargs"] = {"net_arch": {"pi": layers, "vf": [64, 64]}}
        if algorithm == "trpo":
            entry["target_kl"] = kl_step
        if bonus is not None:
            entry["callback"] = [{CALLBACK: {"bonus": bonus}}]
        table[env_id] = deepcopy(entry)
    return table
