"""The docs' examples run, their links lead somewhere, and their table of options is whole."""

import ast
import re
from pathlib import Path

import pytest

from surprise_wrappers.options import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = {
    f"{page.name}-{index}": code
    for page in PAGES
    for index, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.S))
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(re.sub(r"(?<=agent.learn\()\d\d+_000|(?<=learn\()\d{3}_000", "1", EXAMPLES[name]), {})


def test_the_training_loop_solves_its_task_and_does_not_without_the_bonus():
    code = EXAMPLES["own-loop.md-0"]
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
