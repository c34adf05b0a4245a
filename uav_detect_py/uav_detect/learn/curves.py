"""Loss curves, as a table and a picture."""

from pathlib import Path

from matplotlib.figure import Figure

from uav_detect.io.csv_files import csv_rows


def write_curves(curves: list[dict[str, float]], folder: Path) -> None:
    with csv_rows(folder / "losses.csv", list(curves[0])) as rows:
        rows.writerows([f"{value:.6g}" for value in point.values()] for point in curves)
    names = [key.removesuffix(" validation") for key in curves[0] if key.endswith(" validation")]
    figure = Figure(figsize=(5 * len(names), 3.5), layout="constrained")
    for index, name in enumerate(names, 1):
        axes = figure.add_subplot(1, len(names), index, title=name, xlabel="minutes", ylabel="loss")
        for part in ("training", "validation"):
            axes.plot(
                [x["minutes"] for x in curves], [x[f"{name} {part}"] for x in curves], label=part
            )
        axes.legend()
    figure.savefig(folder / "losses.png", dpi=110)
