import hashlib
import os
from pathlib import Path
from typing import Annotated

import typer

from uav_detect.cli import options
from uav_detect.cli.terminal import console, counted
from uav_detect.errors import InputError
from uav_detect.io.parameter_files import read_parameters
from uav_detect.io.results import protecting, refuse_overwrite, results
from uav_detect.settings import Settings


def study(
    file: Annotated[Path, typer.Argument(help="A YAML file of what to cross.")],
    out: options.Out,
    root: Annotated[
        Path | None,
        typer.Option(help="Where the file's paths start. Default: its own folder.", metavar="DIR"),
    ] = None,
    params: Annotated[
        Path | None,
        typer.Option(help="A ROS parameter file, over the study's settings.", metavar="FILE"),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(help="Processes at once. Default: one to a core.", min=1)
    ] = None,
    scheduler: Annotated[
        str,
        typer.Option(help="A Dask scheduler, whose workers see the same files.", metavar="ADDRESS"),
    ] = "",
    check: Annotated[
        bool, typer.Option("--check", help="Check the file, and run nothing.")
    ] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Compare detectors and trackers over recordings. Run it again to resume."""
    from uav_detect.study.plan import make_plan
    from uav_detect.study.report import FILES, notes_of, write_report
    from uav_detect.study.runner import Runner
    from uav_detect.study.store import Store, key_of
    from uav_detect.study.workers import workers

    with console.status("Checking the study"):
        stored = read_parameters(params.resolve()) if params else {}
        plan = make_plan(file, (root or file.parent).resolve(), stored)
    count = sum(len(x.methods) for x in plan.cells)
    console.print(f"{count} cells, on {len({x.take.name for x in plan.cells})} recordings")
    if check:
        return
    # The same study's results come out the same again, so replacing those loses nothing.
    keys = [
        key_of("study", x, list(Settings.model_fields), x.methods, plan.weights) for x in plan.cells
    ]
    key, earlier = hashlib.sha256("".join(keys).encode()).hexdigest(), out / "metrics.json"
    overwrite |= earlier.is_file() and key.encode() in earlier.read_bytes()
    inputs = [
        path
        for x in plan.cells
        for path in (x.take.path, x.take.truth, x.take.labels, *options.files_of(x.settings))
    ]
    with protecting(inputs):
        refuse_overwrite(out, FILES, overwrite)

    cores = max(len(os.sched_getaffinity(0)) // plan.settings.threads, 1)
    with options.needing_extra("study"), workers(scheduler, jobs or cores) as pool:
        findings = Runner(pool, Store(out / "pieces"), counted).run(plan.cells)
    if findings.reused:
        console.print(f"reused {findings.reused} finished pieces from {out / 'pieces'}")
    failed = [x for x in findings.outcomes if x.failure]
    if len(failed) == count:
        raise InputError(f"every cell failed; on {failed[0].cell.take.name}: {failed[0].failure}")
    with protecting(inputs), results(out, FILES, overwrite) as folder:
        headlines = write_report(folder, plan, findings, key)
    if failed:
        first = f"{failed[0].cell.take.name}: {failed[0].failure}"
        console.print(f"warning: {len(failed)} of {count} cells failed, the first on {first}")
    for note in notes_of([x for x in findings.outcomes if not x.failure]):
        console.print(f"warning: {note}")
    for figure, meaning in headlines:
        print(f"{figure:>12}  {meaning}")
    print(f"Wrote {out / 'report.html'}")
