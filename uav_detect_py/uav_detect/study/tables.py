"""A study's tables."""

from collections.abc import Callable, Mapping, Sequence

from uav_detect.evaluate.document import Table, shown
from uav_detect.evaluate.errors import AXES
from uav_detect.evaluate.report import BOX_RULES
from uav_detect.study.cells import Method
from uav_detect.study.runner import Outcome
from uav_detect.study.summary import Figures, over_takes, scores_of

type Rows = Mapping[Method, Figures]
type Names = Mapping[Method, str]
_OVER_TAKES = "Mean ± standard deviation over the takes."


def spread(takes: Figures, name: str, digits: int = 1, factor: float = 100) -> str:
    figure = takes.get(name, {})
    deviation = "" if figure.get("sd") is None else f" ± {shown(figure['sd'], digits, factor)}"
    return shown(figure.get("mean"), digits, factor) + deviation


def boxes(rows: Rows, names: Names) -> Table:
    cells = [
        [
            names[method],
            str(x["takes"]),
            *(
                shown(x["boxes"][key], 3)
                for key in ("f_score", "precision", "recall", "paper_f_score")
            ),
            *(spread(x["over_takes"], f"boxes.{key}", 3, 1) for key in ("f_score", "ap50")),
            str(x["boxes"]["id_switches"]),
            *(shown(x.get("time", {}).get(key), 2, 1e3) for key in ("start", "update", "mean")),
        ]
        for method, x in sorted(rows.items(), key=lambda row: -(row[1]["boxes"]["f_score"] or 0))
    ]
    columns = (
        *("", "Takes", "F-score", "Precision", "Recall", "Paper's F-score", "F by take", "mAP50"),
        *("Id switches", "Start (ms)", "Update (ms)", "Mean (ms)"),
    )
    return Table(
        "boxes", "Boxes and times", columns, cells, note=f"{BOX_RULES} ± is over the takes."
    )


def positions(rows: Rows, names: Names) -> Table:
    figures = (*(f"rms.{x}" for x in ("mean", *AXES, "distance")), "bias.depth", "capture_rate")
    cells = [
        [
            names[method],
            *(spread(x["over_takes"], name) for name in figures),
            shown(x["percentiles"]["95"].get("distance"), 1, 100),
        ]
        for method, x in sorted(rows.items(), key=lambda row: mean_rms(row[1]))
        if "percentiles" in x
    ]
    columns = (
        "",
        "Mean RMS",
        *map(str.title, AXES),
        "3D",
        "Depth bias",
        "Captured (%)",
        "95 % are within",
    )
    return Table("positions", "Position error (cm)", columns, cells, note=_OVER_TAKES)


def mean_rms(row: Figures) -> float:
    return float(row["over_takes"].get("rms.mean", {}).get("mean", "inf"))


def by_group(outcomes: Sequence[Outcome], names: Names, in_metres: bool) -> Table:
    groups = list(dict.fromkeys(x.cell.take.group for x in outcomes))
    scores = [scores_of(x for x in outcomes if x.cell.take.group == group) for group in groups]
    figure = ("rms.mean", 1, 100) if in_metres else ("boxes.f_score", 3, 1)
    cells = [
        [name, *(spread(over_takes(x.get(method, [])), *figure) for x in scores)]
        for method, name in names.items()
    ]
    name, title = ("rms", "Mean RMS (cm)") if in_metres else ("f_score", "F-score")
    return Table(f"{name}_by_group", f"{title} by group", ["", *groups], cells, note=_OVER_TAKES)


def by_limit(
    rows: Rows, names: Names, figure: Callable[[Figures], float | None]
) -> dict[str, dict[int, float]]:
    """`names` are of the methods with their frame limits set to 0."""
    curves: dict[str, dict[int, float]] = {}
    for method, row in rows.items():
        if (value := figure(row)) is not None:
            curves.setdefault(names[method._replace(frame_limit=0)], {})[method.frame_limit] = value
    return curves


def limit_table(
    name: str, title: str, curves: Mapping[str, Mapping[int, float]], digits: int
) -> Table:
    limits = sorted({limit for curve in curves.values() for limit in curve} - {0})
    cells = [
        [method, *(shown(curve.get(limit, curve.get(0)), digits) for limit in limits)]
        for method, curve in curves.items()
    ]
    return Table(name, title, ["", *map(str, limits)], cells)


def failures(outcomes: Sequence[Outcome], names: Names) -> Table:
    cells = [[x.cell.take.name, names[x.method], x.failure] for x in outcomes if x.failure]
    return Table("failures", "Cells that failed", ("Recording", "Method", "Why"), cells, 3)
