"""The built package works from a new venv, in a folder that has an ``envs`` package of its own."""

import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest
from helpers import python

ROOT = Path(__file__).parents[1]


def from_a_wheel(source):
    python("-m", "build", "--no-isolation", cwd=source)  # by way of the sdist
    return next(source.glob("dist/*.whl"))


def from_git(source):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
        subprocess.run(["git", *command], cwd=source, check=True, capture_output=True)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [from_a_wheel, from_git])
def test_the_zoo_trains_after_an_install(package, tmp_path):
    shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "__pycache__", "runs", "logs", "dist")
    )
    venv.create(tmp_path / "venv")
    site = Path(sysconfig.get_path("purelib", vars={"base": tmp_path / "venv"}))
    # This lends the dependencies, but not the editable install: .pth files there are not read.
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    executable = tmp_path / "venv/bin/python"
    install = ["-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    python(*install, package(tmp_path / "source"), executable=executable)
    assert all((site / name / "py.typed").exists() for name in ("surprise_wrappers", "surprise_envs", "zoo_configs"))

    (tmp_path / "work/envs").mkdir(parents=True)
    (tmp_path / "work/envs/__init__.py").touch()
    command = "-m rl_zoo3.train --algo trpo --env surprise/SparseMountainCar-v0 -n 10000 --gym-packages surprise_envs"
    zoo = [executable, *command.split(), "--conf-file", "zoo_configs.trpo_auto"]
    if package is from_a_wheel:  # as in a container image: the install and the home folder are read-only
        lock = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && ! touch "$0/probe" && exec "$@"'
        variables = ["env", "-u", "XDG_CACHE_HOME", "-u", "NUMBA_CACHE_DIR", f"HOME={tmp_path / 'venv/home'}"]
        zoo = ["unshare", "--map-root-user", "--mount", "sh", "-c", lock, tmp_path / "venv", *variables, *zoo]
    else:
        zoo += ["-n", "1"]
    output = python(*zoo[1:], cwd=tmp_path / "work", executable=zoo[0])
    assert ("model_loss" if package is from_a_wheel else "Saving to") in output.stdout
