"""The statistics with which LeRobot normalises each feature, gathered in bounded memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
_MOST_KEPT = 100_000


class _Feature:
    def __init__(self) -> None:
        self.frames = self.count = 0
        self.sum: Any = 0.0
        self.squares: Any = 0.0
        self.low: Any = np.inf
        self.high: Any = -np.inf
        self.kept: list[NDArray[Any]] = []
        self.stride = 1


class Statistics:
    """Quantiles come from an even sample of at most 100,000 rows; the rest is exact."""

    def __init__(self) -> None:
        self._features: dict[str, _Feature] = {}

    def add(self, key: str, rows: NDArray[Any], frames: int | None = None) -> None:
        each, rows = self._features.setdefault(key, _Feature()), rows.astype(np.float64)
        each.kept.append(rows[-each.count % each.stride :: each.stride].copy())
        each.frames, each.count = each.frames + (frames or len(rows)), each.count + len(rows)
        each.sum, each.squares = each.sum + rows.sum(axis=0), each.squares + (rows**2).sum(axis=0)
        each.low, each.high = np.minimum(each.low, rows.min(axis=0)), np.maximum(each.high, rows.max(axis=0))
        if each.count > _MOST_KEPT * each.stride:
            each.kept, each.stride = [np.concatenate(each.kept)[::2]], 2 * each.stride

    def as_json(self) -> dict[str, dict[str, Any]]:
        result = {}
        for key, each in self._features.items():
            mean, kept = each.sum / each.count, np.concatenate(each.kept)
            figures = {"min": each.low, "max": each.high, "mean": mean, "count": np.array([each.frames])}
            figures["std"] = np.sqrt(np.maximum(0, each.squares / each.count - mean**2))
            figures |= {name: np.quantile(kept, share, axis=0) for name, share in _QUANTILES.items()}
            result[key] = {name: value.tolist() for name, value in figures.items()}
        return result
