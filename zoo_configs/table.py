"""The table of agent settings behind every zoo config but the paper's."""

from copy import deepcopy
from typing import Any

Entry = dict[str, Any]

CALLBACK = "surprise_wrappers.IntrinsicRewardCallback"
AS_FLOAT = "surprise_envs.sb3.VecAsFloat"

_SHARED: Entry = {
    "n_envs": 10,
    "n_steps": 500,
    "normalize": {"norm_obs": True, "norm_reward": False},
}
_AGENTS: dict[str, Entry] = {
    "trpo": {"batch_size": 500, "n_critic_updates": 5, "cg_max_steps": 10, "cg_damping": 0.1},
    "ppo": {"batch_size": 250, "n_epochs": 5, "learning_rate": 1e-3},
}
# VecNormalize refuses these tasks' observations.
_DISCRETE = [f"surprise/{name}-v0" for name in ("Playroom", "PlayroomMonkey", "BlindCliffwalk")]
SWINGUP, GATHER = "surprise/SparseCartpoleSwingup-v0", "surprise/SwimmerGather-v0"
# Steps, the policy's hidden layers, TRPO's KL step, the discount, and GAE's lambda.
_TASKS: dict[str, tuple[int, list[int], float, float, float]] = {
    "surprise/SparseMountainCar-v0": (150_000, [32], 0.01, 0.99, 0.95),
    SWINGUP: (1_000_000, [64, 64], 0.01, 0.995, 0.95),
    "surprise/SparseHalfCheetah-v0": (1_000_000, [64, 32], 0.05, 0.995, 0.95),
    # A stroke moves the swimmer only much later.
    "surprise/SparseSwimmer-v0": (2_000_000, [64, 32], 0.01, 0.999, 0.99),
    GATHER: (10_000_000, [64, 32], 0.01, 0.999, 0.99),
    **{
        f"surprise/{game}Ram-v0": (10_000_000, [64, 32], 0.01, 0.995, 0.95)
        for game in ("Pong", "BankHeist", "Freeway", "Venture")
    },
    "surprise/NoisyTV-v0": (150_000, [64, 64], 0.01, 0.99, 0.95),
    # With a discount nearer 1, a critic that overshoots a little makes a goal that ends the episode look bad.
    **dict.fromkeys([*_DISCRETE, "default"], (500_000, [64, 64], 0.01, 0.99, 0.95)),
}


class Hyperparams(dict[str, Entry]):
    """Hands out copies, because the zoo deletes keys from an entry as it reads it."""

    def __getitem__(self, env_id: str) -> Entry:
        return deepcopy(super().__getitem__(env_id))


def entry_for(algorithm: str, env_id: str) -> Entry:
    """A new zoo entry with no bonus. Algorithms other than TRPO and PPO keep SB3's defaults."""
    steps, layers, kl_step, gamma, gae_lambda = _TASKS.get(env_id, _TASKS["default"])
    entry: Entry = {"policy": "MlpPolicy", "n_timesteps": steps}
    if algorithm in _AGENTS:
        entry |= {
            **_SHARED,
            **_AGENTS[algorithm],
            "gamma": gamma,
            "gae_lambda": gae_lambda,
            "policy_kwargs": {"net_arch": {"pi": layers, "vf": [64, 64]}},
        }
    if algorithm in _AGENTS and (env_id not in _TASKS or env_id == "default"):  # our tasks' Boxes are floats already
        entry["vec_env_wrapper"] = [AS_FLOAT]
    if env_id == SWINGUP:  # the angle itself grows with every turn of the pole
        entry["vec_env_wrapper"] = [{"surprise_envs.sb3.VecCosSin": {"index": 2}}]
    if env_id == GATHER and algorithm in _AGENTS:  # its runs are long, and wide batches of envs are quicker
        entry |= {"n_envs": 40, "n_steps": 250}
    if env_id in _DISCRETE:
        entry.pop("normalize", None)
    if algorithm == "trpo":
        entry["target_kl"] = kl_step
    return deepcopy(entry)


def hyperparams_for(algorithm: str, bonus: str | None) -> dict[str, Entry]:
    """The zoo's ``hyperparams`` for every task. The bonus changes the ``callback`` key and no other."""
    extra = {} if bonus is None else {"callback": [{CALLBACK: {"bonus": bonus}}]}
    return Hyperparams({env_id: entry_for(algorithm, env_id) | extra for env_id in _TASKS})
