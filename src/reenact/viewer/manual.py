"""The source for manual driving."""

import math
import time
from collections.abc import Callable
from pathlib import Path

from reenact.assets import resolve
from reenact.control.policy import Policy
from reenact.control.policy.formats import walking_policy
from reenact.control.servos import require_floating
from reenact.data import CONTROL_HZ
from reenact.errors import InputError
from reenact.geometry.rotations import conjugate, rotate
from reenact.progress import say
from reenact.robots import load_robot
from reenact.settings import ViewSettings
from reenact.viewer.drive import Drive
from reenact.viewer.drive_saver import DriveSaver
from reenact.viewer.pad import VelocityInput
from reenact.viewer.snapshot import ShownScene, Snapshot, Velocity, numbers

type Twists = Callable[[], Velocity | None]

_MOST_TICKS_AT_ONCE = 5
_TRACKING_SIGMA = 0.25  # (m/s)², as in legged_gym's reward


class ManualDrive:
    def __init__(self, settings: ViewSettings, twists: Twists | None = None) -> None:
        self._robot, self._twists = load_robot(settings.model.robot_for(), settings.model.hands), twists
        require_floating(self._robot, "manual")
        self._layout = Path(settings.layout).expanduser() if settings.layout else None
        self.saver, self._has_unsaved_walk = DriveSaver(settings.out), False
        if given := settings.checkpoint or settings.policy:
            walker = self.load(resolve(given))
        elif "decoupled" in self._robot.config.policies:
            walker = walking_policy(None, self._robot)
        else:
            raise InputError(f"{self._robot.path} names no walking policy. Give one with --policy.")
        for note in walker.spec.notes:
            say(note)
        self.drive = Drive(self._robot, walker, settings.model.scene)
        forward, left, yaw = settings.first_command
        self.velocity_input = VelocityInput((forward, left, yaw), settings.max_speed, settings.max_yaw_rate)
        self._setup = ShownScene(self.drive.scene)
        self._owed, self._score, self._is_limited = 0.5, 1.0, False

    def load(self, path: Path) -> Policy:
        return walking_policy(str(path), self._robot, layout=self._layout)

    def stand_up(self) -> None:
        self._hold_unsaved_walk()
        self.drive.reset()
        if self.velocity_input.owner == "manual" and self._twists:
            self.velocity_input.owner = "cmd_vel"

    def save(self) -> None:
        self.saver.save(self.drive.recording())
        self._has_unsaved_walk = False

    def advance(self, seconds: float) -> Snapshot:
        drive, now = self.drive, time.monotonic()
        if self._twists and (twist := self._twists()):
            self.velocity_input.twist(twist, now)
        self._owed = min(self._owed + seconds * CONTROL_HZ, _MOST_TICKS_AT_ONCE)
        while self._owed >= 1:
            asked, self._owed = self.velocity_input.velocity(now), self._owed - 1
            if drive.is_full:
                self._save_full_drive()
            self._has_unsaved_walk |= any(asked) and not drive.failure
            drive.step(asked)
            self._is_limited = drive.command != asked and not drive.failure
            actual = rotate(conjugate(drive.state.root_pose[3:]), drive.state.root_vel[:3])
            score = math.exp(-(math.dist(actual[:2], drive.command[:2]) ** 2) / _TRACKING_SIGMA)
            self._score += (score - self._score) / CONTROL_HZ
        limited = ", at the policy's limit" * self._is_limited
        return Snapshot(
            setup=self._setup,
            qpos=drive.state.qpos,
            qvel=drive.state.qvel,
            time=drive.seconds,
            take=drive.attempts,
            left={
                "command": f"{numbers(drive.command)} ({self.velocity_input.owner}{limited})",
                "horizon": f"{drive.seconds:.1f} s",
                "tracking score": f"{self._score:.2f}",
                "fall rate": f"{drive.falls} of {drive.attempts}",
                "COM target": f"{numbers(drive.command[:2], 'm/s')} at {drive.standing_com_height:.2f} m",
            },
            right={"robot": self._robot.name, "checkpoint": drive.checkpoint} | self.saver.rows,
            alert=f"Stopped: {drive.failure.text}. Press Stand up." if drive.failure else "",
        )

    def close(self) -> None:
        self._hold_unsaved_walk()
        self.saver.close()

    def _hold_unsaved_walk(self) -> None:
        if self._has_unsaved_walk:
            self.saver.hold(self.drive.recording(), is_scripted=self.velocity_input.owner == "script")
        self._has_unsaved_walk = False

    def _save_full_drive(self) -> None:
        """Save a full recording. Under `--command`, only the first is saved, so that the disk does not fill up."""
        recording = self.drive.recording()
        if self._has_unsaved_walk and not (recording.start and self.velocity_input.owner == "script"):
            self.saver.save(recording, "saved earlier")
            self._has_unsaved_walk = False
        self._hold_unsaved_walk()
