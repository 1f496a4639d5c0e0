"""Finds, checks and places the bonus in an agent's stack of env wrappers."""

from collections.abc import Iterator, Mapping
from typing import Any

from gymnasium.wrappers import RecordEpisodeStatistics
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    VecEnv,
    VecEnvWrapper,
    VecMonitor,
    unwrap_vec_normalize,
)
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn
from stable_baselines3.her import HerReplayBuffer

from surprise_wrappers.wrappers.base import BonusWrapper
from surprise_wrappers.wrappers.single import IntrinsicRewardWrapper
from surprise_wrappers.wrappers.vec_env import VecIntrinsicRewardWrapper


def _layers(env: Any) -> Iterator[Any]:
    """From the outside in, and on into the first env of a DummyVecEnv."""
    while env is not None:
        yield env
        env = env.envs[0] if isinstance(env, DummyVecEnv) else vars(env).get("venv", vars(env).get("env"))


def find_bonus(venv: VecEnv) -> BonusWrapper | None:
    """The one wrapper that pays the bonus. Refuses stacks in which SB3 would log it as return."""
    found, monitor = None, None
    for layer in _layers(venv):
        if isinstance(layer, BonusWrapper):
            found = layer
            break
        if isinstance(layer, Monitor | VecMonitor | RecordEpisodeStatistics):
            monitor = type(layer).__name__
    if found is not None and monitor is not None:
        raise ValueError(
            f"{monitor} is outside {type(found).__name__}, so the logged return would include the bonus. Put it "
            f"inside, as in {type(found).__name__}({monitor}(env)), or leave it out. make_vec_env adds a "
            "Monitor to each env: wrap its result, as in VecIntrinsicRewardWrapper(make_vec_env(...))."
        )
    if (found is None or venv.num_envs > 1) and any(venv.env_is_wrapped(IntrinsicRewardWrapper)):
        raise ValueError(
            "Each env has a dynamics model of its own, and the callback can follow only one in this process. "
            "Use VecIntrinsicRewardWrapper around the VecEnv in place of IntrinsicRewardWrapper."
        )
    return found


def insert_bonus(agent: BaseAlgorithm, options: Mapping[str, Any]) -> VecIntrinsicRewardWrapper:
    """Wrap the agent's training env: just inside VecNormalize if there is one, else on the outside."""
    assert agent.env is not None
    normalize = agent.get_vec_normalize_env()
    wrapper = VecIntrinsicRewardWrapper(agent.env if normalize is None else normalize.venv, **options)
    wrapper.curiosity.follow_seed(agent.seed)
    # The agent has already reset its env, and another reset would change the run.
    if normalize is None:
        wrapper._start(agent._last_obs)
        agent.env = wrapper
    else:
        wrapper._start(normalize.get_original_obs())
        normalize.venv = wrapper
    if isinstance(buffer := getattr(agent, "replay_buffer", None), HerReplayBuffer):
        buffer.env = agent.env
    return wrapper


class _Spacer(VecEnvWrapper):
    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        return self.venv.step_wait()


def match_depth(training_env: VecEnv, eval_env: VecEnv) -> None:
    """SB3 copies VecNormalize's statistics only to an eval env that has as many wrappers."""
    ours, theirs = unwrap_vec_normalize(training_env), unwrap_vec_normalize(eval_env)
    if ours is not None and theirs is not None:
        depths = [sum(isinstance(layer, VecEnvWrapper) for layer in _layers(env)) for env in (ours, theirs)]
        for _ in range(depths[0] - depths[1]):
            theirs.venv = _Spacer(theirs.venv)
