"""The slow measurements of a run, made incrementally while it is played."""

from functools import cached_property

import numpy as np

from reenact.checks.links import LinkErrors, link_errors, link_errors_by_frame
from reenact.checks.run import Run
from reenact.checks.support import Support
from reenact.data import Array
from reenact.kinematics.collisions import Contacts
from reenact.kinematics.hull import hull_spheres
from reenact.kinematics.sweep import sweep

_MOST_FRAMES = 2048


class Survey:
    """A run's contacts, link errors and floor support. The results do not depend on when `catch_up` is called."""

    def __init__(self, run: Run) -> None:
        """`run` needs only its first frame, and may grow."""
        self._run, self._frames, reference = run, 0, run.reference
        is_carried = reference.whole_body and not reference.is_hand_clip and len(hull_spheres(run.robot).radii)
        self.support = Support(run) if is_carried else None
        self.of_support = list(self.support.findings()) if self.support else []
        self._contacts: list[Contacts] = []
        self._link_errors: list[Array] = []

    def catch_up(self) -> None:
        """Measure the frames that the run has gained."""
        run = self._run
        for first in range(self._frames, len(run.qpos), _MOST_FRAMES):
            self._frames = end = min(first + _MOST_FRAMES, len(run.qpos))
            if run.scene.has_shapes:
                self._contacts.append(sweep(run.scene, run.qpos[:end], 0.0, first=max(0, first - 1)))
            if run.layout.root and run.reference.root_pose is not None:
                self._link_errors.append(link_errors_by_frame(run, range(first, end)))

    @property
    def contacts(self) -> Contacts:
        return Contacts.joined(self._contacts)

    @cached_property
    def reference_contacts(self) -> Contacts:
        return sweep(self._run.scene, self._run.wanted_qpos(), 0.0)

    @property
    def links(self) -> LinkErrors | None:
        return link_errors(self._run.robot, np.vstack(self._link_errors)) if self._link_errors else None
