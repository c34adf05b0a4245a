"""Keeps Matplotlib with its own `mpl_toolkits`, which draws the 3D plot.

Ubuntu's is a regular package and pip's a namespace package, so in an environment that sees both,
Ubuntu's wins wherever it is on the path. It then fails against pip's newer Matplotlib.
"""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec
from pathlib import Path

_NAME = "mpl_toolkits"


def unshadow() -> None:
    matplotlib, found = find_spec("matplotlib"), find_spec(_NAME)
    if not (matplotlib and matplotlib.origin and found):
        return
    own = Path(matplotlib.origin).parents[1] / _NAME
    others = list(found.submodule_search_locations or ())
    if str(own) in others or not own.is_dir():
        return
    for name in [x for x in sys.modules if x.partition(".")[0] == _NAME]:
        del sys.modules[name]
    spec = ModuleSpec(_NAME, None)
    spec.submodule_search_locations = [str(own), *others]
    sys.modules[_NAME] = module_from_spec(spec)
