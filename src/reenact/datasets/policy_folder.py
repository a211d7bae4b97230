"""The motions that unitree_rl_lab and unitree_rl_mjlab keep in a policy's folder, beside its deploy.yaml."""

from dataclasses import replace

from reenact.data import Episode
from reenact.datasets.location import Location
from reenact.datasets.motion_folder import MotionFolder
from reenact.errors import InputError
from reenact.settings import DatasetSettings

_MOTIONS = (".csv", ".npz")


class PolicyFolder(MotionFolder):
    def __init__(self, location: Location, settings: DatasetSettings) -> None:
        self._policy, params = location.path.absolute(), location.file("params")
        if not any(path.suffix.lower() in _MOTIONS for path in params.iterdir()):
            raise InputError(
                f"{location.name} holds a policy, and no motion in its params folder. Give a motion, and this folder "
                "as --policy; or its ONNX file, if that holds a clip; or, for a walking policy, use "
                "`reenact view --drive --policy`."
            )
        super().__init__(Location(f"{location.name.rstrip('/')}/params", params), settings, _MOTIONS)

    def read(self, index: int) -> Episode:
        return replace(super().read(index), policy=str(self._policy))
