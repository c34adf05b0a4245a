"""Points the ROS wheels' CMake files at this Python's headers, in place of their builder's."""

import re
import sys
import sysconfig
from pathlib import Path

import numpy as np

for file in Path(sys.prefix).glob("share/*/cmake/*.cmake"):
    text = file.read_text()
    mended = re.sub(r'/opt/[^;"]*/numpy/_?core/include', np.get_include(), text)
    mended = re.sub(
        r'/opt/(python|_internal)/[^;"]*/include/python[\d.]+',
        sysconfig.get_path("include"),
        mended,
    )
    if mended != text:
        file.write_text(mended)
