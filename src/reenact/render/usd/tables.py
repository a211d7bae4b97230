"""Named series of numbers, added to a finished stage as attributes of one prim."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from pxr import Sdf, Usd, Vt

from reenact.render.usd.prims import WORLD, set_units
from reenact.render.usd.stage import ROOT_LAYER


def add_tables(
    folder: Path, name: str, codes: Sequence[float], tables: Mapping[str, tuple[NDArray[Any], Sequence[str]]]
) -> None:
    """Add `tables` in a new layer. Each is a pair of rows (T, N), one per time code, and column names."""
    root, file = Sdf.Layer.FindOrOpen(str(folder / ROOT_LAYER)), f"{name.lower()}.usdc"
    layer = Sdf.Layer.CreateNew(str(folder / file))
    set_units(layer)
    layer.timeCodesPerSecond = layer.framesPerSecond = root.timeCodesPerSecond
    stage = Usd.Stage.Open(layer)
    prim, types = stage.DefinePrim(f"{WORLD}/{name}", "Scope"), Sdf.ValueTypeNames
    for key, (rows, names) in tables.items():
        kind, array = (types.BoolArray, Vt.BoolArray) if rows.dtype == bool else (types.DoubleArray, Vt.DoubleArray)
        prim.CreateAttribute(f"{key}_names", types.StringArray).Set(list(names))
        attribute = prim.CreateAttribute(key, kind)
        for code, row in zip(codes, rows, strict=True):
            attribute.Set(array(row.tolist()), code)
    layer.Save()
    root.subLayerPaths.append(f"./{file}")
    root.Save()
