"""Dataset formats. To add one, write a module with a `DatasetFormat`, and list it in `FORMATS`."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wobdemo.outputs.datasets.formats.base import DatasetFormat
    from wobdemo.outputs.datasets.options import ExportOptions

FORMATS = {
    "parquet": "ParquetFormat",
    "minari": "MinariFormat",
}
"""Each format's name, which is also its module's name, and its class."""


def load_format(name: str, options: ExportOptions) -> DatasetFormat:
    module = importlib.import_module(f"{__name__}.{name}")
    format_class: type[DatasetFormat] = getattr(module, FORMATS[name])
    return format_class(options)
