"""Gives Darknet networks seeded random weights, and records the boxes of OpenCV 4's reader.

exports_opencv.py FOLDER CFG..., in an environment with OpenCV 4, since 5 has no such reader.
It prints the network's time on one thread, to set beside that of exports.py.
"""

import re
import sys
import timeit
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from exports_cases import HEIGHT, WIDTH, picture, record

HEADER = np.int32([0, 2, 0, 0, 0]).tobytes()
LEAST_SCORE, NMS_IOU = 0.02, 0.45


def load(cfg: str, weights: bytes) -> cv2.dnn.Net:
    return cv2.dnn.readNetFromDarknet(
        *(np.frombuffer(x, np.uint8) for x in (cfg.encode(), weights))
    )


def blob(cfg: str, image: NDArray) -> NDArray:
    size = [int(re.findall(rf"(?m)^{key} *= *(\d+)", cfg)[0]) for key in ("width", "height")]
    return cv2.dnn.blobFromImage(image, 1 / 255, size, swapRB=True)


def random_weights(cfg: str, image: NDArray) -> bytes:
    """Each head's kernels are then scaled, so that its logits spread by about 1 on `image`."""
    net, rng = load(cfg, HEADER), np.random.default_rng(0)
    parts, heads = [], {}
    for layer in map(net.getLayer, net.getLayerNames()):
        if layer.type == "Convolution":
            shape, normalised = layer.blobs[0].shape, len(layer.blobs) == 1
            parts.append(rng.normal(0, 0.1, shape[0]))
            # Scales, means and variances.
            ranges = ((0.8, 1.2), (-0.1, 0.1), (0.7, 1.3)) if normalised else ()
            parts += [rng.uniform(*x, shape[0]) for x in ranges]
            kernels = rng.standard_normal(np.prod(shape), np.float32)
            parts.append(kernels * np.float32(1.3 / np.prod(shape[1:]) ** 0.5))
            if not normalised:
                heads[layer.name] = parts[-1]
    net = load(cfg, HEADER + np.concatenate(parts, dtype=np.float32).tobytes())
    net.enableFusion(False)
    net.setInput(blob(cfg, image))
    for kernels, logits in zip(heads.values(), net.forward(list(heads)), strict=True):
        kernels /= logits.std()
    return HEADER + np.concatenate(parts, dtype=np.float32).tobytes()


def boxes(cfg: str, weights: bytes, image: NDArray) -> tuple[NDArray, NDArray, float]:
    """Corners and scores after NMS within each class, and the network's seconds."""
    # OpenCV zeroes the scores under `thresh`.
    net = load(re.sub(r"(?m)^thresh *=.*", "", cfg).replace("[yolo]", "[yolo]\nthresh=0"), weights)
    net.setInput(blob(cfg, image))
    run = partial(net.forward, net.getUnconnectedOutLayersNames())
    table = np.vstack(run())
    seconds = float(np.median(timeit.repeat(run, number=1, repeat=9)))
    scores, labels = table[:, 5:].max(axis=1), table[:, 5:].argmax(axis=1)
    centres, sizes = table[:, :2] * (WIDTH, HEIGHT), table[:, 2:4] * (WIDTH, HEIGHT)
    rectangles = np.hstack([centres - sizes / 2, sizes])
    kept = cv2.dnn.NMSBoxesBatched(rectangles, scores, labels, LEAST_SCORE, NMS_IOU)
    return np.hstack([centres - sizes / 2, centres + sizes / 2])[kept], scores[kept], seconds


def main() -> None:
    folder, *sources = map(Path, sys.argv[1:])
    image = picture(folder)
    cv2.setNumThreads(1)
    for source in sources:
        # OpenCV stretches every picture.
        cfg = re.sub(r"(?m)^letter_box.*", "", source.read_text())
        (path := folder / f"opencv-{source.name}").write_text(cfg)
        path.with_suffix(".weights").write_bytes(weights := random_weights(cfg, image))
        corners, scores, seconds = boxes(cfg, weights, image)
        record(path, corners, scores)
        print(f"{path.stem}: {seconds * 1e3:.1f} ms in OpenCV {cv2.__version__}", flush=True)


if __name__ == "__main__":
    main()
