"""Reading format 1, whose reference held its parts under keys of `tracks`, `meta` and `report`."""

from collections.abc import Collection
from typing import Any

_SERIES_BY_PREFIX = {
    "object/": "objects",
    "target/": "targets",
    "achieved/": "achieved",
    "opening/": "openings",
    "reenact/effort/": "efforts",
    "reenact/measured/": "measured",
    "reenact/point/": "skeleton_points",
}
_MOVE_NOTES = {"mount": "The arm stands on the scene's table", "table": "Moved the scene's table, with what is on it,"}


def moves_in(notes: Collection[str]) -> tuple[str, ...]:
    """Return `Header.moves` for a header that recorded them only as notes."""
    return tuple(move for move, start in _MOVE_NOTES.items() if any(note.startswith(start) for note in notes))


def migrated_fields(stored: dict[str, Any], arrays: Collection[str]) -> dict[str, Any]:
    """Convert the `fields` of a format 1 header to the current format, with each array given by its name."""
    meta, report = dict(stored["meta"]), dict(stored["report"])
    tracks = {name.removeprefix("tracks/"): name for name in arrays if name.startswith("tracks/")}

    def take(prefix: str) -> dict[str, str]:
        return {key.removeprefix(prefix): tracks.pop(key) for key in list(tracks) if key.startswith(prefix)}

    fields = stored | {name: name for name in arrays if "/" not in name}
    fields |= {name: take(prefix) for prefix, name in _SERIES_BY_PREFIX.items()}
    fields |= {name: str(meta.pop(name)) for name in ("hands", "policy") if meta.get(name)}
    for name in ("origin", "data_findings", "data_checks"):
        if f"reenact/{name}" in meta:
            fields[name] = meta.pop(f"reenact/{name}")
    if "token" in tracks:
        fields["tokens"] = {"values": tracks.pop("token"), "model": meta.pop("token_model", None)}
    if meta.get("scene"):
        fields["scene"] = {"name": meta.pop("scene"), "objects": meta.pop("objects", {})}
    if "tools" in meta:
        fields["approach"] = meta.pop("approach_qpos", None) or None
    if section := report.pop("ik", None):
        series, table = take("ik/"), section.get("deployment") or {}
        own = {name: series.pop(name) for name in ("time", "position_error_m", "rotation_error_deg")}
        calibration = {"table_profile": table.get("profile"), "table_sha256": table.get("sha256")}
        fields["ik"] = section | own | calibration | {"series": series, "details": section}
    return fields | {"is_hand_clip": "clip" in meta, "tracks": tracks, "meta": meta, "report": report}
