"""From a dataset's episode to what one robot should do."""

from reenact.retarget.joints import retarget

__all__ = ["retarget"]
