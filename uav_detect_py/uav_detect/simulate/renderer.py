"""Draws one mesh through a pinhole aimed at it. Lenses and backdrops are applied afterwards."""

import colorsys
import math
from dataclasses import dataclass

import moderngl
import numpy as np
from numpy.random import Generator

from uav_detect.errors import InputError
from uav_detect.records import Array
from uav_detect.simulate.mesh import Mesh, Paint

_VERTEX = """#version 330
uniform mat3 view_from_body;
uniform vec3 lens;  // range, focal length in half-images, the mesh's radius
in vec3 vertex;
in float paint;
out vec3 in_view;
out vec3 in_body;
flat out int entry;
void main() {
    in_body = vertex / lens.z;
    vec3 turned = view_from_body * vertex;
    in_view = turned + vec3(0, 0, lens.x);
    entry = int(paint);
    gl_Position = vec4(in_view.xy * lens.y, turned.z / lens.z * 0.9 * in_view.z, in_view.z);
}"""

_FRAGMENT = """#version 330
uniform vec4 palette[8];
uniform vec3 sun;
uniform vec3 up;
uniform vec3 shading;  // ambient, direct, gloss
uniform vec4 decal;    // a wave across the body, and the level above which it is painted
uniform int decal_entry;
in vec3 in_view;
in vec3 in_body;
flat in int entry;
out vec4 colour;
void main() {
    vec3 normal = normalize(cross(dFdx(in_view), dFdy(in_view)));
    normal *= -sign(dot(normal, in_view));
    vec3 mirrored = vec3(in_body.x, abs(in_body.y), in_body.z);
    bool marked = entry == decal_entry && sin(dot(mirrored, decal.xyz) + 1.0) > decal.w;
    vec4 base = palette[marked ? 2 : entry];
    float light = shading.x * (0.75 + 0.25 * dot(normal, up));
    light += shading.y * max(dot(normal, sun), 0.0);
    float glint = max(dot(normal, normalize(sun - vec3(0, 0, 1))), 0.0);
    colour = vec4(min(base.rgb * light + shading.z * pow(glint, 24.0), 1.0) * base.a, base.a);
}"""


@dataclass(frozen=True)
class Finish:
    """A mesh's colours, and the light on it."""

    palette: Array
    """Blue, green, red and opacity for each `Paint`."""
    decal: tuple[float, ...]
    decal_paint: int
    sun: Array
    """Towards the light, in the view frame."""
    shading: tuple[float, ...]


def _colour(rng: Generator, black: float, white: float) -> tuple[float, float, float]:
    draw = rng.random()
    if draw < black:
        saturation, value = 0.2 * rng.random(), rng.uniform(0.05, 0.38)
    elif draw < black + white:
        saturation, value = 0.08 * rng.random(), min(rng.uniform(0.45, 1.2), 1.0)
    else:
        saturation, value = rng.uniform(0.4, 1.0), rng.uniform(0.35, 1.0)
    return colorsys.hsv_to_rgb(rng.random(), saturation, value)


def random_finish(rng: Generator) -> Finish:
    body = _colour(rng, 0.35, 0.42)
    blade = body if rng.random() < 0.3 else _colour(rng, 0.6, 0.2)
    colours = [
        body,
        body if rng.random() < 0.2 else _colour(rng, 0.65, 0.2),
        _colour(rng, 0.15, 0.2),
        _colour(rng, 1.0, 0.0),
        _colour(rng, 0.25, 0.75),
        body if rng.random() < 0.25 else _colour(rng, 0.7, 0.15),
        blade,
        blade,
    ]
    palette = np.ones((len(Paint), 4), np.float32)
    palette[:, :3] = colours
    palette[Paint.BLUR, 3] = rng.uniform(0.04, 0.35)
    sun = rng.normal((0, -0.9, -0.4), 0.7)
    return Finish(
        palette,
        (*rng.normal(0, 9, 3), rng.uniform(0.2, 1.4)),
        int(rng.choice([Paint.BODY, Paint.BODY, Paint.GUARD])),
        sun / np.linalg.norm(sun),
        (rng.uniform(0.35, 0.9), rng.uniform(0.1, 0.8), 0.6 * rng.random() ** 3),
    )


class Renderer:
    """Square images with premultiplied opacity. Needs OpenGL through EGL, but no screen or GPU."""

    def __init__(self, side: int) -> None:
        try:
            self._gl = moderngl.create_context(standalone=True, backend="egl")  # type: ignore[arg-type]
        except Exception as error:  # glcontext raises nothing narrower.
            raise InputError(
                f"cannot start OpenGL through EGL ({error}); "
                "on Debian or Ubuntu, install libegl1, libgl1 and libgl1-mesa-dri"
            ) from error
        self.side = side
        self._program = self._gl.program(_VERTEX, _FRAGMENT)
        self._samples = self._gl.simple_framebuffer((side, side), samples=4)
        self._resolved = self._gl.simple_framebuffer((side, side))
        self._gl.enable(moderngl.DEPTH_TEST | moderngl.BLEND)
        self._gl.blend_func = (moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA)
        self._gl.gc_mode = "context_gc"
        self._mesh: Mesh | None = None

    def _load(self, mesh: Mesh) -> None:
        corners = np.column_stack([mesh.vertices, mesh.paints]).astype(np.float32)
        self._triangles = self._gl.vertex_array(
            self._program,
            [(self._gl.buffer(corners), "3f 1f", "vertex", "paint")],
            self._gl.buffer(mesh.faces.astype(np.int32)),
        )
        self._gl.gc()
        self._mesh, self._radius = mesh, float(np.linalg.norm(mesh.vertices, axis=1).max())

    def draw(
        self, mesh: Mesh, finish: Finish, view_from_body: Array, distance: float
    ) -> tuple[Array, float]:
        """The image, with the mesh's origin at its centre, and its focal length in pixels."""
        with self._gl:
            if mesh is not self._mesh:
                self._load(mesh)
            focal = 0.97 * math.sqrt(max((distance / self._radius) ** 2 - 1, 0.1))
            program = self._program
            program["view_from_body"] = view_from_body.T.ravel().tolist()
            program["lens"] = (distance, focal, self._radius)
            program["palette"] = [tuple(row) for row in finish.palette.tolist()]
            program["sun"], program["up"] = finish.sun.tolist(), view_from_body[:, 2].tolist()
            program["shading"], program["decal"] = finish.shading, finish.decal
            program["decal_entry"] = finish.decal_paint
            self._samples.use()
            self._samples.clear()
            self._triangles.render()
            self._gl.copy_framebuffer(self._resolved, self._samples)
            pixels = np.frombuffer(self._resolved.read(components=4), np.uint8)
        return pixels.reshape(self.side, self.side, 4), focal * self.side / 2
