"""Episodes of WalkGrab: walk past the table, and carry the object off."""

from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from reenact.data import Command, ControllerInfo
from reenact.learn.contacts import HandContacts
from reenact.learn.coordex.networks import WalkGrabNetworks
from reenact.learn.coordex.policy import PALM, TIPS, WalkGrabPolicy, forces_from_object
from reenact.learn.evaluate import rates_of
from reenact.learn.table import OBJECT, table_scene
from reenact.pipeline.saving import record_world
from reenact.robots import load_robot
from reenact.robots.g1 import WRIST
from reenact.scenes import SuccessRule, build_scene
from reenact.scenes.objects import RigidObject
from reenact.sim import Simulation
from reenact.wire.header import build_header

NOT_YET_RUN = (
    "CoordEx's released weights have not yet been run in reenact. Trust the other rows only if the control succeeds."
)
POLICY_HZ, SECONDS = 60, 15
_START_HEIGHT, _OFF_COURSE = 0.76, 0.5
# Upstream ends an episode once the torso is 0.35 m above the floor, however it leans.
_FALL = SuccessRule(max_drop_m=0.45, max_tilt_deg=None)
_GOAL_X, _LIFTED, _NEAR, _PRESSED = 2.0, 0.02, 0.1, 1.0


class WalkGrab:
    def __init__(self, networks: WalkGrabNetworks, rigid_object: RigidObject | None) -> None:
        robot = load_robot("g1", "wuji")
        self.policy = policy = WalkGrabPolicy(robot, networks)
        notes = (NOT_YET_RUN, *(rigid_object.resting().notes if rigid_object else ()))
        info = ControllerInfo(
            name="coordex", actuation=policy.actuation, steps_per_tick=1, weights=networks.weights, notes=notes
        )
        scene = build_scene(robot, table_scene(rigid_object, "walk_grab"), policy.actuation)
        model, about = scene.physics_model(), {"task": "carry the object off", "settings": {"hands": "wuji"}}
        header = build_header(scene, model, info, episode=0, robot=robot.name, notes=notes, **about)
        self.world, self._physics_hz = Simulation(header, model, _FALL), header.rates.physics_hz
        self._touch = HandContacts(model, model.body(OBJECT).id, model.body(WRIST).id)

    def run(self, episodes: int, first_seed: int, run: Path) -> dict[str, float]:
        """Run the episodes, save the first in `run`, and return their rates."""
        results = []
        for number in range(episodes):
            result, failure = self._episode(first_seed + number)
            results.append(result)
            if not number:
                record_world(run, self.world, 0, failure, result | {"seed": first_seed})
        return rates_of({name: np.array([each[name] for each in results]) for name in results[0]})

    def reset(self, seed: int) -> None:
        physics, layout = self.world.physics, self.world.header.layout
        start = physics.model.qpos0.copy()
        start[:7], start[layout.qpos_index] = (0, 0, _START_HEIGHT, 1, 0, 0, 0), self.policy.default
        self.world.start(start)
        mujoco.mj_forward(physics.model, physics.data)
        self.policy.reset(seed)

    def _episode(self, seed: int) -> tuple[dict[str, Any], str | None]:
        self.reset(seed)
        world, model, data, policy = self.world, self.world.physics.model, self.world.physics.data, self.policy
        centre = data.body(OBJECT).xipos
        resting, result = float(centre[2]), dict.fromkeys(("reached", "touched", "success", "fell"), False)
        report: dict[str, Any] = result | {"lift_m": 0.0}
        for tick in range(SECONDS * POLICY_HZ):
            targets = policy.act(model, data, world.header.layout)
            # Traces have physics at 200 Hz, so its 60 actions a second last 3, 3 and 4 steps in turn.
            for _ in range((tick + 1) * self._physics_hz // POLICY_HZ - tick * self._physics_hz // POLICY_HZ):
                if not world.outcome:
                    world.advance(Command(position=targets, kp=policy.kp, kd=policy.kd))
            lift = float(centre[2] - resting)
            near = np.mean([np.linalg.norm(data.body(tip).xpos - centre) for tip in TIPS]) < _NEAR
            pressed = np.linalg.norm(forces_from_object(model, data, (*TIPS, PALM)), axis=1) > _PRESSED
            report["reached"] |= bool(near)
            report["touched"] |= bool(self._touch.of([data]).any())
            report["lift_m"] = max(report["lift_m"], lift)
            if data.qpos[0] > _GOAL_X and near and pressed[0] and pressed.sum() >= 2 and lift > _LIFTED:
                return report | {"success": True}, None
            if failure := world.failure:
                return report | {"fell": True}, failure.text
            if abs(data.qpos[1]) > _OFF_COURSE or (data.qpos[0] > _GOAL_X and not near):
                return report, f"the robot left its course, or passed without the object, at {data.time:.2f} s"
        return report, f"the object was not carried off within {SECONDS} s"
