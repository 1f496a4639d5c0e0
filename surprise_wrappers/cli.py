"""The ``surprise-wrappers`` command. Each subcommand imports what it needs, so that ``--help`` is quick."""

import argparse
import ast
import shlex
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from surprise_wrappers import __version__


def count(text: str) -> int:
    """A whole number as people type it: 200000, 200_000 or 2e5."""
    if not (number := float(text)).is_integer():
        raise ValueError(text)
    return int(number)


def key_and_value(text: str) -> tuple[str, object]:
    """``gamma:0.99`` as the zoo takes it. What is no Python literal stays text."""
    key, value = text.split(":", 1)
    try:
        return key, ast.literal_eval(value)
    except ValueError, SyntaxError:
        return key, value


PAIRS: dict[str, Any] = {"nargs": "+", "action": "extend", "type": key_and_value, "default": [], "metavar": "KEY:VALUE"}


def _stop(number: int, frame: object) -> None:
    raise KeyboardInterrupt(number)


def _train(experiment: Callable[..., Any], args: argparse.Namespace) -> int:
    import yaml

    options: dict[str, list[object]] = {"eta": args.eta} if args.eta else {}
    for name, *values in args.option:
        if not values:
            raise ValueError(f"--option takes a name and then values, as in --option clip 3 5. Got only {name!r}.")
        try:
            options.setdefault(name, []).extend(map(yaml.safe_load, values))
        except yaml.YAMLError as error:
            raise ValueError(f"Cannot read the values of --option {name}: {error}") from None
    given = {name: value for name, value in vars(args).items() if name not in ("action", "eta", "option")}
    try:
        given["bonus"] = [yaml.safe_load(text) if text.lstrip().startswith("{") else text for text in args.bonus]
    except yaml.YAMLError as error:
        raise ValueError(f'Cannot read --bonus. Quote a mix, as in "{{surprisal: 1, rnd: 0.5}}". {error}') from None
    given["hyperparams"] = dict(args.hyperparams)
    before = signal.signal(signal.SIGTERM, _stop)
    try:
        return int(bool(experiment(**given, options=options).failures))
    finally:
        signal.signal(signal.SIGTERM, before)


def _compare(args: argparse.Namespace) -> int:
    from surprise_wrappers.experiments import compare

    args.env_kwargs = dict(args.env_kwargs)
    return _train(compare, args)


def _bench(args: argparse.Namespace) -> int:
    from surprise_wrappers.experiments import bench, scoreboard, suite

    listing, quick = vars(args).pop("list"), vars(args).pop("quick")
    if listing:
        scoreboard.print_tasks(suite.select(args.tasks or (["small"] if quick else ["suite", "set-aside"])))
        return 0
    args.tasks = args.tasks or ["small" if quick else "suite"]
    args.seeds = (2 if quick else 3) if args.seeds is None else args.seeds
    return _train(bench, args)


def _envs(args: argparse.Namespace) -> int:
    import gymnasium as gym
    from gymnasium.envs.registration import load_env_creator
    from surprise_envs import task_ids

    for env_id in task_ids():
        try:
            about = (load_env_creator(str(gym.spec(env_id).entry_point)).__doc__ or "").splitlines()[0]
        except gym.error.DependencyNotInstalled as error:
            about = str(error)
        print(f"{env_id}\n    {about}")
    return 0


def _video(args: argparse.Namespace) -> int:
    from surprise_wrappers.experiments.video import record

    print("Saved", record(args.run, args.out, args.seed, args.steps))
    return 0


def _cliffwalk(args: argparse.Namespace) -> int:
    from surprise_wrappers.experiments.cliffwalk import cliffwalk

    medians = cliffwalk(args.max_n, args.seeds, args.out.expanduser())
    print("Median updates:", medians.round(1).to_string(), f"The plot and every run are in {args.out}.", sep="\n")
    return 0


def _playroom(args: argparse.Namespace) -> int:
    from surprise_wrappers.experiments.playroom import playroom

    summary = playroom(args.steps, range(args.first_seed, args.first_seed + args.seeds), args.out.expanduser())
    print(summary.to_string(float_format="{:,.10g}".format), f"The figures and every seed are in {args.out}.", sep="\n")
    return 0


def _add_run_arguments(parser: argparse.ArgumentParser) -> None:
    """Those that compare and bench share."""
    add = parser.add_argument
    add(
        "--bonus",
        nargs="+",
        default=["none", "auto"],
        help='none, a name such as auto, module:Name, or a mix such as "{surprisal: 1, rnd: 0.5}" (default: none auto)',
    )
    add("--first-seed", type=count, default=0, help="(default: 0)")
    add("--eta", nargs="+", type=float, help="weights of the bonus, one arm each")
    add(
        "--option",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="any other wrapper option, one arm for each value; it goes to the bonuses that it fits",
    )
    add("--hyperparams", **PAIRS, help="replaces keys of the zoo entry in every arm; values are Python literals")
    add("--device", default="auto", help="for the agent and the model (default: auto)")
    add("--workers", type=count, help="runs at a time on this machine (default: one a core)")
    add("--ray", metavar="ADDRESS", help="run on this Ray cluster")
    add("--gpus-per-run", type=float, default=0, help="each run's share of a GPU on the cluster (default: 0)")


def _parser(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("surprise-wrappers", description="Surprise bonuses for Stable-Baselines3.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    about = "Train with and without a bonus on several seeds, and report whether it helps."
    compare = commands.add_parser("compare", help=about, description=about)
    compare.set_defaults(action=_compare, command=command)
    add = compare.add_argument
    add("--env", nargs="+", action="extend", required=True, help="registered ids, or module:Id for your own")
    add("--algo", nargs="+", default=["ppo"], help="the zoo's names for algorithms (default: ppo)")
    add("--out", required=True, help="the folder for runs and report; finished runs in it are reused")
    add("--seeds", type=count, default=5, help="how many seeds for each arm (default: 5)")
    add("--steps", type=count, help="for each run (default: the config's)")
    add("--conf-file", help="your own zoo config, in place of the table behind zoo_configs")
    add("--env-kwargs", **PAIRS, help="arguments for making each env; values are Python literals")
    add("--map", nargs=2, type=count, dest="map_entries", metavar=("X", "Y"), help="the entries to map visits over")
    _add_run_arguments(compare)

    about = "Score bonuses on a suite of exploration tasks."
    bench = commands.add_parser("bench", help=about, description=about)
    bench.set_defaults(action=_bench, command=command)
    add = bench.add_argument
    add("--list", action="store_true", help="name the tasks, and run nothing")
    add("--quick", action="store_true", help="the twelve small tasks, on 2 seeds")
    add("--tasks", nargs="+", action="extend", help="names, families, or suite, small or set-aside (default: suite)")
    add("--out", default="runs/bench", help="for runs and report; finished runs are reused (default: runs/bench)")
    add("--seeds", type=count, help="how many seeds for each task and arm (default: 3)")
    add("--agent", "--algo", default="table", help="table, stock or wide for PPO, or dqn or sac (default: table)")
    add("--habit", help="rewrites each reward: alive, noise, step-cost, action-cost, crumbs, x100 or x0.01")
    _add_run_arguments(bench)

    commands.add_parser("envs", help="List the tasks.").set_defaults(action=_envs)

    about = "Record one episode of a trained agent."
    video = commands.add_parser("video", help=about, description=about)
    video.set_defaults(action=_video)
    add = video.add_argument
    add("run", type=Path, help="one run's folder, from compare or from the zoo")
    add("--out", type=Path, help="a .gif or .mp4 file (default: video.gif in the run's folder)")
    add("--seed", type=count, default=0, help="(default: 0)")
    add("--steps", type=count, default=1000, help="the most to record (default: 1000)")

    about = "Count the updates that uniform and prioritized replay need on the Blind Cliffwalk."
    cliffwalk = commands.add_parser("cliffwalk", help=about, description=about)
    cliffwalk.set_defaults(action=_cliffwalk)
    add = cliffwalk.add_argument
    add("--out", type=Path, required=True, help="the folder for the plot and the table")
    add("--max-n", type=count, default=12, help="the longest walk, up to 16; each more doubles the time (default: 12)")
    add("--seeds", type=count, default=10, help="(default: 10)")

    about = "Let the option learner play in the Playroom and then set it a task, and plot what it learned."
    playroom = commands.add_parser("playroom", help=about, description=about)
    playroom.set_defaults(action=_playroom)
    add = playroom.add_argument
    add("--out", type=Path, required=True, help="the folder for the figures and the table")
    add("--steps", type=count, default=300_000, help="of free play (default: 300000)")
    add("--seeds", type=count, default=10, help="(default: 10)")
    add("--first-seed", type=count, default=0, help="(default: 0)")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    args = _parser(shlex.join(["surprise-wrappers", *argv])).parse_args(argv)
    sys.path.append(str(Path.cwd()))  # for module:Id and --conf-file, as under `python -m`
    try:
        return args.action(args)
    except (ValueError, OSError, RuntimeError) as error:
        print(f"surprise-wrappers: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt as stop:
        print("Stopped. Finished runs are kept, and the same command carries on.", file=sys.stderr)
        return 128 + (signal.SIGTERM if stop.args == (signal.SIGTERM,) else signal.SIGINT)
