"""From what the user asked for to a checked list of jobs."""

import argparse
import contextlib
import hashlib
import importlib
import importlib.util
import inspect
import io
import itertools
import json
import math
import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import gymnasium as gym
import yaml
from gymnasium.envs.registration import EnvSpec
from rl_zoo3.exp_manager import ExperimentManager
from rl_zoo3.utils import ALGOS
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.preprocessing import is_image_space
from surprise_envs import NAMESPACE
from surprise_envs.sb3 import suits_a_cnn

from surprise_wrappers.experiments.arms import Bonus, arms, bonus_modules, take_bonus_out
from surprise_wrappers.experiments.job import Job
from surprise_wrappers.support.parsing import suggestion
from zoo_configs.table import AS_FLOAT, CALLBACK, Entry, entry_for

ALGORITHMS = sorted(ALGOS.keys() - {"ars"})  # ARS does not step its env through a callback
MOST_RUNS = 10_000


def _find_env(name: str) -> tuple[EnvSpec, str | None]:
    module, _, env_id = name.rpartition(":")
    try:
        if module:
            importlib.import_module(module)
        return gym.spec(env_id), module or None
    except (ImportError, gym.error.Error) as error:
        raise ValueError(f"Cannot find the env {name!r}: {error} For an env of your own, write module:Id.") from None


def _table_entry(spec: EnvSpec, algo: str) -> Entry:
    """The table's entry, with the policy and normalisation that the env's observations allow."""
    entry = entry_for(algo, spec.id)
    try:
        with gym.make(spec) as env:
            space = env.observation_space
    except gym.error.DependencyNotInstalled as error:
        raise ValueError(str(error)) from None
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
    if any(is_image_space(part) and not suits_a_cnn(part) for part in parts):  # SB3 would give it to a CNN
        entry["vec_env_wrapper"] = [AS_FLOAT]
    return entry


def _keep_integers_from_normalising(entry: Entry, spec: EnvSpec, algo: str) -> None:
    """An on-policy agent would cut the normalised values back to integers, in the arm with no bonus too."""
    wrappers = entry.get("vec_env_wrapper") or []
    wrappers = wrappers if isinstance(wrappers, list) else [wrappers]
    at_risk = issubclass(ALGOS[algo], OnPolicyAlgorithm) and (spec.namespace != NAMESPACE or "env_wrapper" in entry)
    if at_risk and entry.get("normalize") and AS_FLOAT not in wrappers:
        entry["vec_env_wrapper"] = [*wrappers, AS_FLOAT]


def _users_entry(spec: EnvSpec, algo: str, conf_file: str) -> Entry:
    manager = ExperimentManager(argparse.Namespace(), algo, spec.id, log_folder="", config=conf_file)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            return dict(manager.read_hyperparameters()[0])
    except (OSError, ImportError, LookupError, AttributeError, yaml.YAMLError) as error:
        raise ValueError(f"Cannot read the zoo config {conf_file!r}: {error}") from None


def _source(module: str | None) -> str:
    """A digest of a Python file or module, so that an edit to it counts as a change of settings."""
    if module is None or module == "__main__":
        return ""
    origin = module if module.endswith(".py") else getattr(importlib.util.find_spec(module), "origin", None)
    return hashlib.sha256(Path(origin).read_bytes()).hexdigest() if origin and Path(origin).is_file() else ""


def _own_code(maker: Any) -> str:
    """The code of an env from a script or notebook. The rest of that file holds the call to compare too."""
    members = vars(maker).values() if isinstance(maker, type) else [maker]
    try:
        # A notebook knows the source of a class's methods, though not of the class.
        return "".join(inspect.getsource(member) for member in members if inspect.isfunction(member))
    except OSError:  # typed at a prompt
        return ""


def _digest(spec: EnvSpec, module: str | None, conf_file: str | None, *settings: Any) -> str:
    def describe(value: Any) -> list[str]:
        """What JSON cannot hold is known by its text without addresses, and by the config that made it."""
        made_by = None if conf_file is None or conf_file.endswith((".yml", ".yaml")) else conf_file
        return [re.sub(r" at 0x\w+", "", repr(value)), _source(made_by)]

    maker = spec.entry_point
    home = maker.partition(":")[0] if isinstance(maker, str) else maker.__module__
    env = spec.id, maker, spec.kwargs, spec.max_episode_steps, spec.additional_wrappers, _source(home), _source(module)
    if home == "__main__":
        settings = *settings, _own_code(maker)
    text = json.dumps([version("surprise-wrappers"), env, *settings], sort_keys=True, default=describe)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def slug(text: str) -> str:
    """Text that is safe in a file's name."""
    return re.sub(r"[^A-Za-z0-9.=-]+", "_", text)[:120].lstrip(".-")


def plan(
    envs: Sequence[str],
    algos: Sequence[str],
    bonuses: Sequence[Bonus],
    options: Mapping[str, Sequence[Any]],
    seeds: range,
    steps: int | None,
    conf_file: str | None,
    device: str,
    overrides: Entry | None = None,
) -> list[Job]:
    """Every combination, seed by seed, so that an interrupted comparison has a little of each arm."""
    if not (envs and algos and bonuses and seeds and all(options.values())):
        raise ValueError("Give at least one env, algorithm, bonus and seed, and one value for each option.")
    if seeds.start < 0 or seeds.stop > 2**31 or (steps is not None and steps < 1):
        raise ValueError("steps must be positive, and seeds must be from 0 to 2**31.")
    if len(envs) * len(algos) * len(bonuses) * len(seeds) * math.prod(map(len, options.values())) > MOST_RUNS:
        raise ValueError(f"That is more than {MOST_RUNS:,} runs. Split the comparison up.")
    jobs = {}
    for (spec, module), algo in itertools.product(map(_find_env, envs), algos):
        if algo not in ALGORITHMS:
            raise ValueError(f"Unknown algorithm {algo!r}. {suggestion(algo, ALGORITHMS)}")
        entry = _table_entry(spec, algo) if conf_file is None else _users_entry(spec, algo, conf_file)
        entry |= overrides or {}
        _keep_integers_from_normalising(entry, spec, algo)
        if steps is None and "n_timesteps" not in entry:
            raise ValueError(f"{conf_file} has no n_timesteps for {spec.id}. Add it, or give the steps.")
        entry["n_timesteps"] = length = steps or int(float(entry["n_timesteps"]))
        for arm, settings in arms(bonuses, options, take_bonus_out(entry)).items():
            bonus = [] if settings is None else [{CALLBACK: settings}]
            hyperparams = {**entry, "callback": bonus + entry["callback"]}
            digest = _digest(
                spec, module, conf_file, algo, hyperparams, device, *map(_source, bonus_modules(hyperparams))
            )
            for seed in seeds:
                name = f"{slug(f'{spec.id}_{algo}_{arm.split()[0]}')}_seed{seed}_{digest}"
                jobs[name] = Job(spec, module, algo, arm, seed, length, device, hyperparams, name)
    return sorted(jobs.values(), key=lambda job: job.seed)
