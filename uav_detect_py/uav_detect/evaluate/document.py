"""A report as one HTML page, with each plot and table beside it for users' own papers."""

import base64
import io
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import jinja2

from uav_detect.io.csv_files import as_text, csv_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "–": "--",  # noqa: RUF001
    "\n": " ",
    "\r": " ",
} | {mark: "\\" + mark for mark in "&%$#_{}"}
_NOTHING = "–"  # noqa: RUF001


def shown(value: float | None, digits: int = 1, factor: float = 1) -> str:
    return _NOTHING if value is None else f"{factor * value:.{digits}f}"


class Table(NamedTuple):
    name: str
    """Of its files."""
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    note: str = ""


class Plot(NamedTuple):
    name: str
    title: str
    figure: "Figure"
    note: str = ""


class Stills(NamedTuple):
    title: str
    pictures: Sequence[tuple[bytes, str]]
    """Each a JPEG and its caption."""
    note: str = ""


type Part = Table | Plot | Stills


@dataclass(frozen=True)
class Document:
    title: str
    headlines: Sequence[tuple[str, str]]
    """Each a figure and what it is."""
    parts: Sequence[Part]
    run: Mapping[str, Any]
    notes: Sequence[str] = field(default_factory=list)


def _latex(table: Table) -> str:
    def line(cells: Sequence[str]) -> str:
        return " & ".join("".join(_LATEX.get(x, x) for x in cell) for cell in cells) + r" \\"

    layout = ("l" * table.text_columns).ljust(len(table.columns), "r")
    body = [line(table.columns), r"\hline", *map(line, table.rows)]
    return "\n".join(
        [rf"\begin{{tabular}}{{{layout}}}", r"\hline", *body, r"\hline", "\\end{tabular}\n"]
    )


def svg_of(figure: "Figure") -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )
    return text.getvalue()[text.getvalue().index("<svg") :]


def _write_pdf(path: Path, figure: "Figure") -> None:
    """Letters become outlines, for good: embedding their font would take most of the time."""
    from matplotlib.patheffects import Normal
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        text.set_path_effects([Normal()])
    figure.savefig(path, metadata={"CreationDate": None})


def write_document(folder: Path, document: Document) -> None:
    """Writes report.html, and the folders `plots` and `tables`."""
    drawings = {}
    for name in ("plots", "tables"):
        (folder / name).mkdir()
    for part in document.parts:
        if isinstance(part, Table):
            stem = folder / "tables" / part.name
            stem.with_suffix(".tex").write_text(_latex(part), "utf-8", "backslashreplace")
            with csv_rows(stem.with_suffix(".csv"), list(map(as_text, part.columns))) as rows:
                texts = part.text_columns
                rows.writerows([*map(as_text, x[:texts]), *x[texts:]] for x in part.rows)
        elif isinstance(part, Plot):
            stem = folder / "plots" / part.name
            # Matplotlib warns of each letter in a name that its font lacks.
            with warnings.catch_warnings(action="ignore"):
                drawing = svg_of(part.figure)
                _write_pdf(stem.with_suffix(".pdf"), part.figure)
            stem.with_suffix(".svg").write_text(drawing, "utf-8", "backslashreplace")
            # Every drawing numbers its groups from 1, and a page's ids must differ.
            drawings[part.name] = re.sub(r'<g id="[^"]*"', "<g", drawing)
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True
    )
    pages.filters["base64"] = lambda data: base64.b64encode(data).decode()
    page = pages.get_template("report.html.j2").render(document=document, drawings=drawings)
    (folder / "report.html").write_text(page, "utf-8", "backslashreplace")
