"""From what the user asked for to a checked list of jobs."""

import argparse
import contextlib
import importlib
import importlib.util
import io
import itertools
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import yaml
from gymnasium.envs.registration import EnvSpec
from rl_zoo3.exp_manager import ExperimentManager
from rl_zoo3.utils import ALGOS, get_wrapper_class
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.preprocessing import is_image_space
from surprise_envs import NAMESPACE
from surprise_envs.sb3 import suits_a_cnn

from surprise_wrappers.experiments.arms import Bonus, arms, take_bonus_out
from surprise_wrappers.experiments.digest import digest, sources
from surprise_wrappers.experiments.job import Job
from surprise_wrappers.support.parsing import suggestion
from zoo_configs.table import (
    AS_FLOAT,
    CALLBACK,
    INTRINSIC_BUFFER,
    Entry,
    entry_for,
    with_intrinsic_buffer,
    without_intrinsic_buffer,
)

ALGORITHMS = sorted(ALGOS.keys() - {"ars"})  # ARS does not step its env through a callback
MOST_RUNS = 10_000

Env = str | Callable[..., gym.Env]


def _find_env(env: Env) -> tuple[EnvSpec, str | None]:
    if callable(env):
        return EnvSpec(slug(getattr(getattr(env, "func", env), "__name__", "env")).strip("_") or "env", env), None
    if not isinstance(env, str):
        raise ValueError(f"Each run makes its own envs, so give an id or a function that makes one, not {env!r}.")
    module, _, env_id = env.rpartition(":")
    try:
        if module:
            importlib.import_module(module)
        return gym.spec(env_id), module or None
    except (ImportError, gym.error.Error) as error:
        raise ValueError(f"Cannot find the env {env!r}: {error} For an env of your own, write module:Id.") from None


def _find_envs(envs: Sequence[Env]) -> list[tuple[EnvSpec, str | None]]:
    """Factories that share a name are numbered."""
    found = [_find_env(env) for env in dict.fromkeys(envs)]
    ids = [spec.id for spec, _ in found]
    for place, (env, (spec, _)) in enumerate(zip(dict.fromkeys(envs), found, strict=True)):
        if callable(env) and ids.count(spec.id) > 1:
            found[place] = EnvSpec(f"{spec.id}_{ids[: place + 1].count(spec.id)}", env), None
    return found


def _fitted(entry: Entry, spec: EnvSpec, algo: str, changes: Entry) -> Entry:
    """An entry with the policy and normalisation that the env's observations allow, and then with the changes."""
    entry, whole = dict(entry), entry | changes
    try:
        with gym.make(spec, **whole.get("env_kwargs", {})) as env:
            space = (get_wrapper_class(whole) or gym.Wrapper)(env).observation_space
    except gym.error.DependencyNotInstalled as error:
        raise ValueError(str(error)) from None
    except (TypeError, KeyError, AssertionError) as error:
        raise ValueError(f"Cannot make {spec.id}. {type(error).__name__}: {error}") from error
    parts = space.values() if isinstance(space, gym.spaces.Dict) else [space]
    if any(part.shape is None for part in parts):
        raise ValueError(
            f"SB3's policies cannot take the observations of {spec.id}. Give a conf file whose env_wrapper "
            "converts them, such as gymnasium.wrappers.FlattenObservation or minigrid.wrappers.FlatObsWrapper."
        )
    kind = "MultiInput" if isinstance(space, gym.spaces.Dict) else "Cnn" if suits_a_cnn(space) else "Mlp"
    entry["policy"] = kind + ("LstmPolicy" if algo == "ppo_lstm" else "Policy")
    if kind != "Mlp" or not isinstance(space, gym.spaces.Box):
        entry.pop("normalize", None)
    if kind == "MultiInput" and issubclass(ALGOS[algo], OffPolicyAlgorithm):  # SB3's own buffer has none for a Dict
        entry.pop("n_steps", None)
    if any(is_image_space(part) and not suits_a_cnn(part) for part in parts):  # SB3 would give it to a CNN
        entry["vec_env_wrapper"] = [AS_FLOAT]
    return entry | changes


def _keep_integers_from_normalising(entry: Entry, spec: EnvSpec, algo: str) -> None:
    """An on-policy agent would cut the normalised values back to integers, in the arm with no bonus too."""
    wrappers = entry.get("vec_env_wrapper") or []
    wrappers = wrappers if isinstance(wrappers, list) else [wrappers]
    at_risk = issubclass(ALGOS[algo], OnPolicyAlgorithm) and (spec.namespace != NAMESPACE or "env_wrapper" in entry)
    if at_risk and entry.get("normalize") and AS_FLOAT not in wrappers:
        entry["vec_env_wrapper"] = [*wrappers, AS_FLOAT]


def _users_entry(spec: EnvSpec, algo: str, conf_file: str) -> Entry:
    with contextlib.ExitStack() as stack:
        if spec.id not in gym.registry:  # a factory, which the zoo looks up like any env
            gym.registry[spec.id] = spec
            stack.callback(gym.registry.pop, spec.id)
        manager = ExperimentManager(argparse.Namespace(), algo, spec.id, log_folder="", config=conf_file)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            return dict(manager.read_hyperparameters()[0])
    except (OSError, ImportError, LookupError, AttributeError, yaml.YAMLError) as error:
        raise ValueError(f"Cannot read the zoo config {conf_file!r}: {error}") from None


def slug(text: str) -> str:
    """Text that is safe in a file's name."""
    return re.sub(r"[^A-Za-z0-9.=-]+", "_", text)[:120].lstrip(".-")


def plan(
    envs: Sequence[Env],
    algos: Sequence[str],
    bonuses: Sequence[Bonus],
    options: Mapping[str, Sequence[Any]],
    seeds: range,
    steps: int | None,
    config: str | Entry | None,
    device: str,
    overrides: Mapping[str, Any] | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
) -> list[Job]:
    """Every combination, seed by seed, so that an interrupted comparison has a little of each arm.

    ``config`` is a zoo config's name, an entry, or None for the table's entry.
    """
    if not (envs and algos and bonuses and seeds and all(options.values())):
        raise ValueError("Give at least one env, algorithm, bonus and seed, and one value for each option.")
    if seeds.start < 0 or seeds.stop > 2**31 or (steps is not None and steps < 1):
        raise ValueError("steps must be positive, and seeds must be from 0 to 2**31.")
    if len(envs) * len(algos) * len(bonuses) * len(seeds) * math.prod(map(len, options.values())) > MOST_RUNS:
        raise ValueError(f"That is more than {MOST_RUNS:,} runs. Split the comparison up.")
    jobs, overrides, env_kwargs = {}, dict(overrides or {}), env_kwargs or {}
    for (spec, module), algo in itertools.product(_find_envs(envs), algos):
        if algo not in ALGORITHMS:
            raise ValueError(f"Unknown algorithm {algo!r}. {suggestion(algo, ALGORITHMS)}")
        entry = _users_entry(spec, algo, config) if isinstance(config, str) else config or entry_for(algo, spec.id)
        if renews := entry.get("replay_buffer_class") == INTRINSIC_BUFFER:
            entry = without_intrinsic_buffer(entry)
        kwargs = {"env_kwargs": {**(entry | overrides).get("env_kwargs", {}), **env_kwargs}} if env_kwargs else {}
        changes = overrides | kwargs
        entry = entry | changes if isinstance(config, str) else _fitted(entry, spec, algo, changes)
        _keep_integers_from_normalising(entry, spec, algo)
        if steps is None and "n_timesteps" not in entry:
            raise ValueError(f"{config} has no n_timesteps for {spec.id}. Add it, or give the steps.")
        entry["n_timesteps"] = length = steps or int(float(entry["n_timesteps"]))
        base = take_bonus_out(entry)
        renews |= not isinstance(config, str) and issubclass(ALGOS[algo], OffPolicyAlgorithm)
        renews &= "replay_buffer_class" not in entry
        success = options.get("success", [base.get("success")])[0]
        made = spec.entry_point, spec.kwargs, spec.max_episode_steps, spec.additional_wrappers
        shared = digest(spec.id, made, module and sources(module), algo, device, success)
        for arm, settings in arms(bonuses, options, base).items():
            bonus = [] if settings is None else [{CALLBACK: settings}]
            hyperparams = {**entry, "callback": bonus + entry["callback"]}
            hyperparams = with_intrinsic_buffer(hyperparams) if bonus and renews else hyperparams
            ending = digest(shared, hyperparams)
            for seed in seeds:
                name = f"{slug(f'{spec.id}_{algo}_{arm.split()[0]}')}_seed{seed}_{ending}"
                jobs[name] = Job(spec, module, algo, arm, seed, length, device, hyperparams, name, success)
    return sorted(jobs.values(), key=lambda job: job.seed)
