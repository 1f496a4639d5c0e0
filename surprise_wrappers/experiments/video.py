"""Records a trained agent from a run of ``compare`` or of the zoo."""

import contextlib
import importlib
import io
import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import imageio.v3 as imageio
import numpy as np
import yaml
from PIL import Image
from rl_zoo3.exp_manager import ExperimentManager
from rl_zoo3.utils import ALGOS, create_test_env, get_saved_hyperparams
from stable_baselines3.common.vec_env import VecEnv

FASTEST_FPS = 25  # players slow a quicker GIF down, so frames are dropped to keep real time
GIF_WIDTH = 480


def _episode(agent: Any, env: VecEnv, deterministic: bool, every: int) -> Iterator[np.ndarray]:
    obs, state, done = env.reset(), None, np.array([False])
    for step in itertools.count():
        if done[0]:
            return
        if step % every == 0:
            yield np.asarray(env.render())
        action, state = agent.predict(obs, state, deterministic=deterministic)
        obs, _, done, _ = env.step(action)


def record(run: Path, out: Path | None = None, seed: int = 0, steps: int = 1000) -> Path:
    """Film one episode, of at most ``steps`` steps, as a .gif or an .mp4, and return its path."""
    out = out or run / "video.gif"
    if out.suffix.lower() not in (".gif", ".mp4") or steps < 1:
        raise ValueError(
            f"The video needs a name that ends in .gif or .mp4, and at least one step. Got {out} and {steps}."
        )
    found = [*run.glob("*/args.yml"), *run.glob("*/*/*/args.yml")]
    if len(found) != 1 or not (weights := Path(f"{found[0].parent}.zip")).exists():
        raise ValueError(
            f"{run} is not one finished run. Give a folder inside compare's runs/, or one like logs/ppo/CartPole-v1_1."
        )
    args = yaml.unsafe_load(found[0].read_text())  # the zoo's own format, which holds Python objects
    for package in args["gym_packages"]:
        importlib.import_module(package)
    with contextlib.redirect_stdout(io.StringIO()):
        hyperparams, stats = get_saved_hyperparams(str(found[0].parent), test_mode=True)
        env_kwargs = {**hyperparams.get("env_kwargs", {}), **(args["env_kwargs"] or {}), "render_mode": "rgb_array"}
        env = create_test_env(args["env"], stats_path=stats, seed=seed, hyperparams=hyperparams, env_kwargs=env_kwargs)
        agent = ALGOS[args["algo"]].load(weights, env, device="cpu", seed=seed, buffer_size=1)
    fps = env.get_attr("metadata")[0].get("render_fps", FASTEST_FPS)
    every = math.ceil(fps / FASTEST_FPS)
    sampled = ExperimentManager.is_atari(args["env"]) or ExperimentManager.is_minigrid(args["env"])  # as in enjoy
    with contextlib.closing(env):
        frames = list(itertools.islice(_episode(agent, env, not sampled, every), math.ceil(steps / every)))
    out.parent.mkdir(parents=True, exist_ok=True)
    if out.suffix.lower() == ".mp4":
        imageio.imwrite(out, frames, fps=fps / every, macro_block_size=2)
    else:
        first, *rest = pictures = [Image.fromarray(frame) for frame in frames]
        for picture in pictures:
            picture.thumbnail((GIF_WIDTH, GIF_WIDTH))
        first.save(out, save_all=True, append_images=rest, duration=1000 * every / fps, loop=0)
    return out
