"""Airframes from mesh files: one to a file, or one to a sub-folder."""

import itertools
import math
import re
from pathlib import Path

import numpy as np
import trimesh

from uav_detect.errors import InputError
from uav_detect.records import Array
from uav_detect.simulate.mesh import Mesh, Paint

_SUFFIXES = {".dae", ".stl", ".obj", ".ply", ".glb"}
_CELLS = 90
"""Vertices closer than one part in this many of the mesh's span are merged, for speed."""


def _coarsened(vertices: Array, faces: Array) -> tuple[Array, Array]:
    cells = np.round(vertices / np.ptp(vertices, axis=0).max() * _CELLS)
    _, first, merged = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    faces = np.unique(np.sort(merged.ravel()[faces], axis=1), axis=0)
    return vertices[first], faces[(np.diff(faces, axis=1) > 0).all(axis=1)]


def _hubs(vertices: Array) -> Array:
    """The top of the far end of each of four arms, in an X."""
    hubs = []
    for signs in itertools.product((-1, 1), repeat=2):
        out = (vertices[:, :2] / np.abs(vertices[:, :2]).max(axis=0) * signs).min(axis=1)
        end = vertices[out > 0.75 * out.max()]
        hubs.append(end[end[:, 2] >= np.quantile(end[:, 2], 0.9)].mean(axis=0))
    return np.array(hubs)


def read_mesh(path: Path) -> Mesh:
    """A z-up airframe. Of a folder, the largest file is taken.

    Simulators keep propellers in files of their own, which do not say where they go. Where the
    folder has such files, the mesh gets `hubs`, for `with_propellers`.
    """
    files = (
        [path] if path.is_file() else [p for p in path.rglob("*") if p.suffix.lower() in _SUFFIXES]
    )
    if not files:
        raise InputError(f"{path} holds no mesh ({', '.join(sorted(_SUFFIXES))})")
    file = max(files, key=lambda p: p.stat().st_size)
    try:
        loaded = trimesh.load_mesh(file)
        vertices, faces = _coarsened(np.asarray(loaded.vertices), np.asarray(loaded.faces))
    except Exception as error:  # Each of trimesh's readers has exceptions of its own.
        raise InputError(f"cannot read the mesh {file}: {error}") from error
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    vertices = vertices - (low + high) / 2
    out = np.hypot(vertices[:, 0], vertices[:, 1])
    zones = np.digitize(out / out.max(), (1 / math.e, 0.6))
    paints = np.array([Paint.BODY, Paint.FRAME, Paint.BLADE])[zones]
    # A file does not say where its propellers sweep, so it gives no extent to learn scale from.
    loose = any(re.search("prop|rotor|blade", x.stem.lower()) for x in files if x != file)
    return Mesh(vertices, faces, paints, hubs=_hubs(vertices) if loose else None)


def read_meshes(paths: list[Path]) -> list[Mesh]:
    """Each path is an airframe, unless it is a folder of nothing but airframes' folders."""
    meshes = []
    for path in paths:
        entries = sorted(path.iterdir()) if path.is_dir() else []
        collection = bool(entries) and all(entry.is_dir() for entry in entries)
        meshes += [read_mesh(entry) for entry in (entries if collection else [path])]
    return meshes
