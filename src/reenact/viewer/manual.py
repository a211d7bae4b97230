"""The source that is driven by hand."""

import itertools
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from reenact.assets import resolve
from reenact.control.policy import Policy
from reenact.control.policy.formats import walking_policy
from reenact.control.servos import require_floating
from reenact.data import CONTROL_HZ
from reenact.errors import InputError, ReenactError
from reenact.geometry.rotations import conjugate, rotate
from reenact.pipeline.output import check_free, output_folder
from reenact.progress import say
from reenact.robots import load_robot
from reenact.settings import ViewSettings
from reenact.trace.folders import episode_folder
from reenact.viewer.drive import Drive
from reenact.viewer.pad import STILL, VelocityInput
from reenact.viewer.snapshot import ShownScene, Snapshot, Velocity, numbers

type Twists = Callable[[], Velocity | None]

_MOST_TICKS_AT_ONCE = 5
_TRACKING_SIGMA = 0.25  # (m/s)², as in legged_gym's reward


class ManualDrive:
    def __init__(self, settings: ViewSettings, twists: Twists | None = None) -> None:
        self._robot, self._twists = load_robot(settings.model.robot_for(), settings.model.hands), twists
        require_floating(self._robot, "manual")
        self._layout = Path(settings.layout).expanduser() if settings.layout else None
        if settings.out:
            check_free(Path(settings.out).expanduser(), ())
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
        self._setup, self._run = ShownScene(self.drive.scene), cache(lambda: output_folder(settings.out))
        self._saver, self._saved, self._episode = ThreadPoolExecutor(1), "", -1
        self._owed, self._score, self._command = 0.5, 1.0, STILL

    def load(self, path: Path) -> Policy:
        return walking_policy(str(path), self._robot, layout=self._layout)

    def stand_up(self) -> None:
        self.drive.reset()
        if self.velocity_input.owner == "manual" and self._twists:
            self.velocity_input.owner = "cmd_vel"

    def save(self) -> None:
        try:
            run = self._run()
        except ReenactError as error:
            self._saved = str(error)
            return
        self._episode = next(n for n in itertools.count(self._episode + 1) if not episode_folder(run, n).exists())
        save, self._saved = self.drive.saver(run, self._episode), "saving…"

        def write() -> None:
            try:
                self._saved = str(save())
                say(f"Saved the drive as {self._saved}")
            except (ReenactError, OSError) as error:
                self._saved = f"failed: {error}"

        self._saver.submit(write)

    def advance(self, seconds: float) -> Snapshot:
        drive, now = self.drive, time.monotonic()
        if self._twists and (twist := self._twists()):
            self.velocity_input.twist(twist, now)
        self._owed = min(self._owed + seconds * CONTROL_HZ, _MOST_TICKS_AT_ONCE)
        while self._owed >= 1:
            self._command, self._owed = self.velocity_input.velocity(now), self._owed - 1
            drive.step(self._command)
            actual = rotate(conjugate(drive.state.root_pose[3:]), drive.state.root_vel[:3])
            score = math.exp(-(math.dist(actual[:2], self._command[:2]) ** 2) / _TRACKING_SIGMA)
            self._score += (score - self._score) / CONTROL_HZ
        return Snapshot(
            setup=self._setup,
            qpos=drive.state.qpos,
            qvel=drive.state.qvel,
            time=drive.seconds,
            take=drive.attempts,
            left={
                "command": f"{numbers(self._command)} ({self.velocity_input.owner})",
                "horizon": f"{drive.seconds:.1f} s",
                "tracking score": f"{self._score:.2f}",
                "fall rate": f"{drive.falls} of {drive.attempts}",
                "COM target": f"{numbers(self._command[:2], 'm/s')} at {drive.standing_com_height:.2f} m",
            },
            right={"robot": self._robot.name, "checkpoint": drive.checkpoint, "saved": self._saved},
            alert=f"Stopped: {drive.failure.text}. Press Stand up." if drive.failure else "",
        )

    def close(self) -> None:
        self._saver.shutdown()
