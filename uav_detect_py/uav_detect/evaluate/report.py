"""metrics.json, frames.csv and report.html."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from uav_detect import __version__
from uav_detect.evaluate import plots
from uav_detect.evaluate.errors import AXES, COLUMNS, Errors
from uav_detect.io.box_files import csv_rows, stamp_text


def write_report(
    folder: Path, errors: Errors, about: Mapping[str, Any], notes: Sequence[str] = ()
) -> None:
    """`about` says what was scored and how; it needs a `recording`."""
    metrics = errors.metrics() | {"notes": list(notes), "run": {**about, "version": __version__}}
    (folder / "metrics.json").write_text(json.dumps(metrics, indent=2) + "\n")

    table = errors.table()
    estimate, truth, sigma = (
        table[:, (at := COLUMNS.index(name)) : at + 3] for name in ("x", "truth_x", "sigma_x")
    )
    names = ("frame", "stamp", *COLUMNS[1:], *(f"error_{axis}" for axis in AXES))
    with csv_rows(folder / "frames.csv", names) as rows:
        for stamp_ns, row, error in zip(errors.stamps_ns, table, estimate - truth, strict=True):
            frame, *flags = row[:4].astype(int).tolist()
            lengths = (
                "" if math.isnan(x) else f"{x:.5f}" for x in (*row[4:].tolist(), *error.tolist())
            )
            rows.writerow([frame, stamp_text(stamp_ns), *flags, *lengths])

    seconds = (np.array(errors.stamps_ns) - errors.stamps_ns[0]) / 1e9
    missed = table[:, COLUMNS.index("in_view")] > table[:, COLUMNS.index("measured")]
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True
    )
    page = pages.get_template("report.html.j2").render(
        metrics=metrics, axes=AXES, plots=plots.over_time(seconds, estimate, truth, sigma, missed)
    )
    (folder / "report.html").write_text(page, "utf-8", "backslashreplace")
