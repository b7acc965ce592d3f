"""Libraries that only some exports need."""

import importlib.util

from wobdemo.errors import WobdemoError

_MODULES = {"parquet": ["pyarrow"], "minari": ["minari", "pyarrow"], "dask": ["distributed"]}


def require(extra: str) -> None:
    for module in _MODULES[extra]:
        if importlib.util.find_spec(module) is None:
            raise WobdemoError(f"This needs {module}. Install it: pip install 'wobdemo[{extra}]'")
