"""Tables for the terminal, for a spreadsheet and for a page. In each, the user's text stays text."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from rich import box
from rich.table import Column, Table
from rich.text import Text


def text_table(headings: Iterable[str], rows: Iterable[Iterable[Any]], title: str = "") -> Table:
    columns = (Column(Text(heading.replace(" ", "\n")), overflow="fold") for heading in headings)
    table = Table(*columns, title=Text(title), box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def write_csv(table: pd.DataFrame, path: Path) -> None:
    # A spreadsheet would run text that starts like a formula.
    table.replace(r"^([=+\-@])", r"'\1", regex=True).to_csv(path, index=False, float_format="%.8g")


def render(template: str, path: Path, **values: Any) -> None:
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "pages"), autoescape=True)
    path.write_text(templates.get_template(template).render(values), encoding="utf-8")
