"""Episodes of WalkGrab: walk past the table, and carry the object off."""

from pathlib import Path
from typing import Any

import numpy as np

from reenact.data import PHYSICS_HZ, ControllerInfo, Outcome
from reenact.learn.contacts import HandContacts
from reenact.learn.coordex.networks import WalkGrabNetworks
from reenact.learn.coordex.policy import PALM, TIPS, WalkGrabPolicy, forces_from_object
from reenact.learn.evaluate import rates_of
from reenact.learn.saving import save_episode
from reenact.learn.table import OBJECT, table_scene
from reenact.learn.worlds import Worlds
from reenact.robots import robot_for
from reenact.robots.envelope import WRIST
from reenact.scenes import build_scene
from reenact.scenes.objects import RigidObject
from reenact.settings import ReplaySettings

NOT_YET_RUN = (
    "CoordEx's released weights have not yet been run in reenact. Trust the other rows only if the control succeeds."
)
POLICY_HZ, SECONDS = 60, 15
_START_HEIGHT, _FALLEN_HEIGHT, _OFF_COURSE = 0.76, 0.35, 0.5
_GOAL_X, _LIFTED, _NEAR, _PRESSED = 2.0, 0.02, 0.1, 1.0


class WalkGrab:
    def __init__(self, networks: WalkGrabNetworks, rigid_object: RigidObject | None) -> None:
        robot = robot_for(ReplaySettings(hands="wuji"))
        self.policy = policy = WalkGrabPolicy(robot, networks)
        notes = (NOT_YET_RUN, *(rigid_object.resting().notes if rigid_object else ()))
        self._info = ControllerInfo(
            name="coordex", actuation=policy.actuation, steps_per_tick=1, weights=networks.weights, notes=notes
        )
        scene = build_scene(robot, table_scene(rigid_object, "walk_grab"), policy.actuation)
        self.worlds = Worlds(scene, policy.kp, policy.kd, 1, steps=1)
        model = self.worlds.model
        self._touch = HandContacts(model, model.body(OBJECT).id, model.body(WRIST).id)

    def run(self, episodes: int, first_seed: int, run: Path) -> dict[str, float]:
        """The rates. The first episode is saved in `run`."""
        results = []
        for number in range(episodes):
            result, failure = self._episode(first_seed + number)
            results.append(result)
            if not number:
                outcome = Outcome(episode=0, ticks=0, failure=failure, report={"object": result})
                save_episode(self.worlds, 0, run, self._info, outcome, {"hands": "wuji", "seed": first_seed})
        return rates_of({name: np.array([each[name] for each in results]) for name in results[0]})

    def reset(self, seed: int) -> None:
        start = self.worlds.model.qpos0.copy()
        start[:7], start[self.worlds.layout.qpos_index] = (0, 0, _START_HEIGHT, 1, 0, 0, 0), self.policy.default
        self.worlds.reset(0, start)
        self.policy.reset(seed)

    def _episode(self, seed: int) -> tuple[dict[str, Any], str | None]:
        self.reset(seed)
        worlds, model, (data,) = self.worlds, self.worlds.model, self.worlds.datas
        centre, torso = data.body(OBJECT).xipos, data.body("torso_link").xpos
        resting, result = float(centre[2]), dict.fromkeys(("reached", "touched", "success", "fell"), False)
        report: dict[str, Any] = result | {"lift_m": 0.0}
        for tick in range(SECONDS * POLICY_HZ):
            targets = self.policy.act(model, data, worlds.layout)[None]
            # Traces have physics at 200 Hz, so its 60 actions a second last 3, 3 and 4 steps in turn.
            for _ in range((tick + 1) * PHYSICS_HZ // POLICY_HZ - tick * PHYSICS_HZ // POLICY_HZ):
                worlds.step(targets, np.zeros_like(targets))
            lift = float(centre[2] - resting)
            near = np.mean([np.linalg.norm(data.body(tip).xpos - centre) for tip in TIPS]) < _NEAR
            pressed = np.linalg.norm(forces_from_object(model, data, (*TIPS, PALM)), axis=1) > _PRESSED
            report["reached"] |= bool(near)
            report["touched"] |= bool(self._touch.of([data]).any())
            report["lift_m"] = max(report["lift_m"], lift)
            if data.qpos[0] > _GOAL_X and near and pressed[0] and pressed.sum() >= 2 and lift > _LIFTED:
                return report | {"success": True}, None
            if not torso[2] > _FALLEN_HEIGHT:
                return report | {"fell": True}, f"the robot fell at {data.time:.2f} s"
            if abs(data.qpos[1]) > _OFF_COURSE or (data.qpos[0] > _GOAL_X and not near):
                return report, f"the robot left its course, or passed without the object, at {data.time:.2f} s"
        return report, f"the object was not carried off within {SECONDS} s"
