"""Gives Darknet's own networks seeded random weights, and records Darknet's own boxes.

exports_darknet.py FOLDER CHECKOUT, where that checkout of pjreddie/darknet holds its libdarknet.so.
It needs an environment with OpenCV 4, whose reader gives the shapes of the weights.
"""

import re
import runpy
import sys
from ctypes import CDLL
from pathlib import Path
from unittest.mock import patch

import numpy as np

from exports_cases import picture, record
from exports_opencv import random_weights

FOLDER, CHECKOUT = (Path(x).resolve() for x in sys.argv[1:3])


def main() -> None:
    image = picture(FOLDER)
    # Its binding is Python 2 from its example on, and looks for the library on the system's path.
    source = (CHECKOUT / "python/darknet.py").read_text().partition("if __name__")[0]
    # `darknet detector test` suppresses within each class. Only the binding does otherwise.
    source = source.replace("lib.do_nms_obj", "lib.do_nms_sort")
    (binding := FOLDER / "binding.py").write_text(source)
    with patch("ctypes.CDLL", lambda name, mode: CDLL(str(CHECKOUT / name), mode)):
        darknet = runpy.run_path(str(binding))
    for name in ("yolov2-tiny-voc", "yolov2-voc", "yolov3-tiny"):
        cfg, path = (CHECKOUT / f"cfg/{name}.cfg").read_text(), FOLDER / f"darknet-{name}.cfg"
        cfg = cfg.replace("classes=20", "classes=2").replace("filters=125", "filters=35")
        # This Darknet always letterboxes. Its successor does where the file says so.
        cfg = re.sub(r"(?m)^width=416", "width=320\nletter_box=1", cfg)
        path.write_text(cfg := cfg.replace("height=416", "height=256"))
        (weights := path.with_suffix(".weights")).write_bytes(random_weights(cfg, image))
        classes = int(re.findall(r"classes=(\d+)", cfg)[0])
        about = darknet["METADATA"](classes, (darknet["c_char_p"] * classes)())
        net = darknet["load_net"](bytes(path), bytes(weights), 0)
        found = darknet["detect"](net, about, bytes(FOLDER / "picture.png"), 0.02)
        centres, sizes = np.hsplit(np.array([box for *_, box in found]), 2)
        corners = np.hstack([centres - sizes / 2, centres + sizes / 2])
        record(path, corners, [score for _, score, _ in found])


if __name__ == "__main__":
    main()
