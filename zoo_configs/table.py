"""The table of agent settings behind every zoo config but the paper's."""

from copy import deepcopy
from importlib.resources import files
from typing import Any

import yaml

Entry = dict[str, Any]

CALLBACK = "surprise_wrappers.IntrinsicRewardCallback"
AS_FLOAT = "surprise_envs.sb3.VecAsFloat"
# The zoo evaluates the class's text in a namespace of its own, where a dotted name would not resolve.
INTRINSIC_BUFFER = "__import__('surprise_wrappers').IntrinsicReplayBuffer"

_SHARED: Entry = {
    "n_envs": 10,
    "n_steps": 500,
    "normalize": {"norm_obs": True, "norm_reward": False},
}
_AGENTS: dict[str, Entry] = {
    "trpo": {"batch_size": 500, "n_critic_updates": 5, "cg_max_steps": 10, "cg_damping": 0.1},
    "ppo": {"batch_size": 250, "n_epochs": 5, "learning_rate": 1e-3},
}
_OFF_POLICY: dict[str, Entry] = {
    "dqn": {
        "n_envs": 10,
        "train_freq": 4,
        "gradient_steps": 2,
        "batch_size": 128,
        "learning_rate": 1e-3,
        "learning_starts": 5_000,
        "target_update_interval": 250,
        "exploration_fraction": 0.4,
        "exploration_final_eps": 0.01,
        "gamma": 0.98,
        "n_steps": 3,
    },
    "sac": {
        "n_envs": 4,
        "batch_size": 128,
        "learning_rate": 1e-3,
        "learning_starts": 5_000,
        "ent_coef": "auto_0.003",  # from SB3's 1, entropy would outweigh the bonus for thousands of updates
        "tau": 0.02,
        "gamma": 0.98,
        "n_steps": 3,
    },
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
        for game in ("Pong", "BankHeist", "Freeway", "Venture", "MontezumaRevenge")
    },
    "surprise/NoisyTV-v0": (150_000, [64, 64], 0.01, 0.99, 0.95),
    # With a discount nearer 1, a critic that overshoots a little makes a goal that ends the episode look bad.
    **dict.fromkeys([*_DISCRETE, "default"], (500_000, [64, 64], 0.01, 0.99, 0.95)),
}


class Hyperparams(dict[str, Entry]):
    """Hands out copies, because the zoo deletes keys from an entry as it reads it."""

    def __getitem__(self, env_id: str) -> Entry:
        return deepcopy(super().__getitem__(env_id))


def zoos_own(algorithm: str) -> dict[str, Entry]:
    return yaml.safe_load((files("rl_zoo3") / "hyperparams" / f"{algorithm}.yml").read_text())


def entry_for(algorithm: str, env_id: str) -> Entry:
    """A new zoo entry with no bonus. Algorithms other than TRPO, PPO, DQN and SAC keep SB3's defaults."""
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
    if algorithm in _OFF_POLICY:
        entry |= _OFF_POLICY[algorithm] | {"policy_kwargs": {"net_arch": [64, 64]}}
        entry["normalize"] = _SHARED["normalize"]
    if "normalize" in entry and (env_id not in _TASKS or env_id == "default"):  # our tasks' Boxes are floats already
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


def with_intrinsic_buffer(entry: Entry) -> Entry:
    """SB3 passes ``n_steps`` to no buffer but its own, so it goes to ours as an argument."""
    entry = entry | {"replay_buffer_class": INTRINSIC_BUFFER}
    if "n_steps" in entry and isinstance(given := entry.get("replay_buffer_kwargs", {}), dict):
        entry["replay_buffer_kwargs"] = given | {"n_steps": entry.pop("n_steps")}
    return entry


def without_intrinsic_buffer(entry: Entry) -> Entry:
    """The same agent with SB3's buffer, which draws the same batches."""
    entry = {key: value for key, value in entry.items() if key != "replay_buffer_class"}
    if isinstance(given := entry.get("replay_buffer_kwargs"), dict) and "n_steps" in given:
        entry["replay_buffer_kwargs"] = {key: value for key, value in given.items() if key not in ("n_steps", "gamma")}
        entry.setdefault("n_steps", given["n_steps"])
    return entry


def hyperparams_for(algorithm: str, bonus: str | None) -> dict[str, Entry]:
    """The zoo's ``hyperparams`` for every task. A bonus adds its callback, and off-policy the buffer that renews it."""
    entries = {env_id: entry_for(algorithm, env_id) for env_id in _TASKS}
    if algorithm == "ppo":  # which the zoo reads for any game from pixels
        entries["atari"] = zoos_own("ppo")["atari"]
    if bonus is not None:
        adapt = with_intrinsic_buffer if algorithm in _OFF_POLICY else dict
        entries = {key: adapt(each) | {"callback": [{CALLBACK: {"bonus": bonus}}]} for key, each in entries.items()}
    return Hyperparams(entries)
