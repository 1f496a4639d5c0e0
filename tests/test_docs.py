"""The docs' examples run, their links lead somewhere, and their table of options is whole."""

import ast
import re
import shlex
from pathlib import Path

import pytest
from forked import python_m

from surprise_wrappers.options import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# What makes each command brief. The README's pip and make are those that install and run these tests.
BRIEF = {
    "rl_zoo3.train": "-n 1",
    "rl_zoo3.enjoy": "-n 10",
    "compare": "--seeds 1 --steps 64 --workers 1 --hyperparams n_steps:8",
    "bench": "--seeds 1 --tasks Hanoi --workers 1 --hyperparams n_steps:8 n_timesteps:64",
    "playroom": "--steps 2000 --seeds 1",
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)


def pages_with(language):
    return pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, language)], ids=lambda p: p.name)


@pages_with("python")
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = blocks(page, "python")
    for code in ["".join(examples)] if page.name == "tutorial.md" else examples:  # only its blocks build on each other
        code = re.sub(r"(?<=agent.learn\()\d\d+_000|(?<=learn\()\d{3}_000", "1", code)
        exec(re.sub(r"n_steps=\d{3}", "n_steps=50", code), {})


@pages_with("sh")
def test_commands_run(page, tmp_path):
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        match shlex.split(line, comments=True):
            case ["python", "-m", module, *arguments]:
                if module == "rl_zoo3.train" and "--hyperparams" not in arguments:  # a second would replace the first
                    arguments += ["--hyperparams", "n_envs:2"]
                python_m(module, *arguments, *BRIEF[module].split(), cwd=tmp_path)
            case ["surprise-wrappers", command, *arguments]:
                python_m("surprise_wrappers", command, *arguments, *BRIEF[command].split(), cwd=tmp_path)
            case [program, *_]:
                assert (page.name, program) in [("README.md", "pip"), ("README.md", "make")]


def test_the_zoo_takes_the_yaml(tmp_path):
    (tmp_path / "own.yml").write_text(*blocks(ROOT / "docs/zoo.md", "yaml"))
    arguments = "--algo ppo --env MountainCar-v0 --conf-file own.yml -n 8000 --hyperparams n_steps:1000 n_epochs:1"
    assert re.search(r"\| +eta +\| \d", python_m("rl_zoo3.train", *arguments.split(), cwd=tmp_path).stdout)


def test_the_training_loop_solves_its_task_and_does_not_without_the_bonus():
    (code,) = blocks(ROOT / "docs/own-loop.md", "python")
    for text, solved in [(code, True), (code.replace("seed=0)", "seed=0, eta=0)", 1), False)]:
        exec(text, names := {})
        assert (names["reward"].figures()["success_rate"] > 0.9) == solved


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_every_option_is_documented():
    table = (ROOT / "docs/usage.md").read_text().split("## Options")[1].split("##")[0]
    rows = re.findall(r"^\| `(\w+)` \| `(.*?)` \| (.*) \|$", table, re.M)
    fields = Settings.model_fields.items()
    assert [(name, ast.literal_eval(default), text) for name, default, text in rows] == [
        (name, field.default, field.description) for name, field in fields
    ]
