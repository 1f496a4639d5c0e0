"""The surprise paper's constants for each task. docs/paper.md gives the reason for each departure."""

from typing import NamedTuple

from zoo_configs.table import CALLBACK, Entry, Hyperparams

N_ENVS = 10


class _Agent(NamedTuple):
    layers: list[int]
    batch: int
    kl_step: float
    gamma: float = 0.995
    gae_lambda: float = 0.95


class _Model(NamedTuple):
    """In the wrapper's words. ``target_kl`` is the paper's kappa, ``l2_penalty`` its alpha, and ``eta`` its eta0."""

    net_arch: list[int]
    buffer_size: int
    batch_size: int
    fisher_subsample: float
    target_kl: float
    l2_penalty: float
    eta: float
    nonnegative_mean: bool = False


_CLASSIC = _Agent([32], 5_000, 0.01)
_LOCOMOTION = _Agent([64, 32], 5_000, 0.05)
_LARGE = _Agent([64, 32], 50_000, 0.01)

_SMALL_MODEL = _Model([32], 5_000_000, 5_000, 1.0, 0.001, 1.0, 0.001)
_LOCOMOTION_MODEL = _Model([64, 64], 5_000_000, 5_000, 1.0, 0.001, 1.0, 0.001)
_ATARI_MODEL = _Model([64, 64], 1_000_000, 5_000, 1.0, 0.01, 0.01, 0.005)

UPDATES = 500  # as in the authors' script
_TASKS: dict[str, tuple[_Agent, _Model]] = {
    # The authors keep the bonus out of their critic, so it is only ever summed with a discount of 0.995 * 0.95.
    "surprise/SparseMountainCar-v0": (_CLASSIC._replace(gamma=0.95, gae_lambda=1.0), _SMALL_MODEL),
    "surprise/SparseCartpoleSwingup-v0": (_CLASSIC, _SMALL_MODEL._replace(nonnegative_mean=True)),
    "surprise/SparseHalfCheetah-v0": (_LOCOMOTION, _LOCOMOTION_MODEL),
    "surprise/SparseSwimmer-v0": (_LOCOMOTION, _LOCOMOTION_MODEL),
    "surprise/SwimmerGather-v0": (_LARGE, _Model([64, 64], 5_000_000, 10_000, 0.5, 0.005, 1.0, 0.0001)),
    "surprise/PongRam-v0": (_LARGE, _ATARI_MODEL),
    "surprise/BankHeistRam-v0": (_LARGE, _ATARI_MODEL),
    "surprise/FreewayRam-v0": (_LARGE, _ATARI_MODEL),
    "surprise/VentureRam-v0": (_LARGE, _Model([64, 64], 1_000_000, 10_000, 0.5, 0.01, 0.1, 0.005)),
    # An env that we do not know may end in death, and its rows may be wide.
    "default": (_LOCOMOTION, _LOCOMOTION_MODEL._replace(buffer_size=1_000_000, nonnegative_mean=True)),
}


def _entry(agent: _Agent, model: _Model, bonus: str | None) -> Entry:
    entry = {
        "policy": "MlpPolicy",
        "n_timesteps": UPDATES * agent.batch,
        "n_envs": N_ENVS,
        "n_steps": agent.batch // N_ENVS,
        "gamma": agent.gamma,
        "gae_lambda": agent.gae_lambda,
        "target_kl": agent.kl_step,
        "cg_max_steps": 10,
        "cg_damping": 1e-5,
        "line_search_max_iter": 15,
        "batch_size": 500,
        "n_critic_updates": 5,
        # A new critic's noise is far above the bonus. Dividing all rewards alike lifts the bonus over it.
        "normalize": {"norm_obs": False, "norm_reward": True},
        "policy_kwargs": {"net_arch": {"pi": agent.layers, "vf": [64, 64]}, "ortho_init": False},
    }
    if bonus is None:
        return entry
    options = {"preset": "paper", "bonus": bonus, **model._asdict(), "train_freq": agent.batch, "max_memory": 2**31}
    return entry | {"callback": [{CALLBACK: options}]}


def hyperparams_for(bonus: str | None) -> dict[str, Entry]:
    """TRPO's ``hyperparams`` for every task. The bonus changes the ``callback`` key and no other."""
    return Hyperparams({env_id: _entry(*constants, bonus) for env_id, constants in _TASKS.items()})
