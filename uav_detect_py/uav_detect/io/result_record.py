"""The record in a folder of results, which tells our files from the user's."""

import hashlib
import json
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

RECORD = ".uav-detect.json"
type Run = dict[str, str]
"""The SHA-256 of each file that one run wrote, by its path within the folder."""


def digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def run_in(folder: Path) -> Run:
    files = sorted(x for x in folder.rglob("*") if x.is_file())
    return {x.relative_to(folder).as_posix(): digest(x) for x in files}


def read_runs(folder: Path) -> list[Run]:
    """With no record, or a damaged one, no file counts as ours."""
    try:
        runs = TypeAdapter(list[Run]).validate_python(json.loads((folder / RECORD).read_bytes()))
    except (FileNotFoundError, ValueError, ValidationError):
        return []
    return [
        {name: x for name, x in run.items() if not {"/", ".."} & set(Path(name).parts)}
        for run in runs
    ]


def write_runs(folder: Path, runs: list[Run]) -> None:
    (folder / RECORD).write_text(json.dumps(runs, indent=1) + "\n")
