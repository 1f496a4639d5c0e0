"""An edit that can change a result changes the digest, and no other does."""

import sys
import types

import numpy as np
import pytest
from helpers import python

from surprise_wrappers.experiments.digest import digest

PROJECT = {
    "game/__init__.py": "",
    "game/env.py": "import json, numpy\nfrom . import rules\nfrom .parts.walls import GAP\ndef make():\n import late\n",
    "game/rules.py": "import game.env, prizes\n",
    "game/parts/walls.py": "GAP = 1\n",  # in a folder with no __init__.py
    "prizes.py": "",
    "late.py": "",
    "game/plots.py": "",
}
SCRIPT = """
import functools, gymnasium as gym
import prizes
LENGTH, TITLE = 7, "first"
class Base(gym.Env):
    def step(self, action):
        return prizes.GOLD * (action in {"left", "right"}) * LENGTH
class Maze(Base):
    width = 3
    @property
    def area(self):
        import late
        return super().area + 1
factory = functools.partial(Maze, depth=5)
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name, text in PROJECT.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("prizes", None)


@pytest.mark.parametrize("edited", PROJECT)
@pytest.mark.parametrize("name", ["game.env:make", {"env_wrapper": [{"game.env.Wrapper": {}}]}])
def test_each_file_that_is_imported_counts(name, edited, project):
    before = digest(name)
    (project / edited).write_text(PROJECT[edited] + "EDITED = True\n")
    assert (digest(name) == before) == (edited == "game/plots.py") and "game" not in sys.modules


def in_a_notebook(code):
    exec(code, vars(cell := types.ModuleType("__main__")))
    return digest(cell.factory)


@pytest.mark.parametrize("edit", ["= 7:= 8", "= 3:= 4", "+ 1:+ 2", "left:up", "depth=5:depth=6", "first:second"])
def test_code_that_has_no_file_counts_as_far_as_the_env_uses_it(edit, project):
    assert (in_a_notebook(SCRIPT) == in_a_notebook(SCRIPT.replace(*edit.split(":")))) == (edit == "first:second")


@pytest.mark.parametrize("edited", ["prizes.py", "late.py"])
def test_so_do_the_files_that_it_uses(edited, project):
    before = in_a_notebook(SCRIPT)
    (project / edited).write_text("GOLD = 2")
    assert in_a_notebook(SCRIPT) != before


def test_another_process_gives_the_same_digest(project):
    ending = "from surprise_wrappers.experiments.digest import digest\nprint(digest(factory))"
    assert python("-c", SCRIPT + ending, cwd=project).stdout.strip() == in_a_notebook(SCRIPT)


def test_the_middle_of_a_large_array_counts():
    assert digest({"layout": np.zeros(2000)}) != digest({"layout": np.eye(2000)[1000]})
