"""A robot's tools and grippers, as its YAML file gives them or as inferred from its model."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import mujoco
import numpy as np

from reenact.data import Array
from reenact.errors import UnknownNameError
from reenact.geometry.poses import compose
from reenact.robots.config import ArmConfig
from reenact.robots.couplings import Couplings, joints_above, with_followers
from reenact.robots.motors import servo_range

USUAL_WIDTH_M = 0.08
_GRIPPER = re.compile(r"grip|finger|jaw|knuckle|claw", re.IGNORECASE)
# The usual names of tool frames, the most specific first.
_SITES = ("tcp", "pinch", "grasp", "gripperframe", "gripper", "ee", "eef", "tool", "attachmentsite", "flange")
_LINKS = ("tcp", "grasptarget", "gripperframelink", "eegripperlink", "tool0", "eelink", "eef", "flange")
_FEWEST_JOINTS = 2


@dataclass(frozen=True)
class EndEffector:
    link: str
    link_from_tool: Array
    """(7,) the pose of the tool centre point in the link's frame."""
    gripper: dict[str, tuple[float, float]]
    """Each finger joint's position when closed and when open. The first is the one that is driven."""
    width_m: float = USUAL_WIDTH_M
    """The distance between the open fingers."""

    def finger_positions(self, opening: Array) -> dict[str, Array]:
        """Return each finger joint's positions (T,) for openings (T,) from 0 (closed) to 1 (open)."""
        return {joint: np.interp(opening, (0, 1), ends) for joint, ends in self.gripper.items()}

    def opening(self, positions: Mapping[str, Array]) -> Array:
        """Return the openings (T,) from 0 to 1 for the positions of the driven finger."""
        joint, (closed, opened) = next(iter(self.gripper.items()))
        return np.asarray(np.clip((positions[joint] - closed) / (opened - closed), 0, 1))


def end_effectors(
    model: mujoco.MjModel, given: Mapping[str, ArmConfig], couplings: Couplings, home: Array, where: str
) -> dict[str, EndEffector]:
    """Return the arms that `given` names, or else all that are found. `home` is the robot's qpos at rest.

    Arms are inferred only for a fixed-base robot.
    """
    is_free = (model.jnt_type == int(mujoco.mjtJoint.mjJNT_FREE))[model.body_rootid[model.jnt_bodyid] == 1].any()
    is_whole = given and all(arm.tool and arm.gripper is not None for arm in given.values())
    shown = {} if is_free or is_whole else _Search(model, couplings, home).arms()
    by_last_joint = {joints_above(model, model.body(arm.link).id)[-1]: arm for arm in shown.values()}
    arms = {}
    for name, config in sorted(given.items(), key=lambda item: item[0] == "right"):
        if config.tool:
            body, pose = _frame(model, config.tool, where)
            alike = by_last_joint.get((joints_above(model, body) or [-1])[-1], EndEffector("", pose, {}))
            arm = replace(alike, link=model.body(body).name, link_from_tool=pose)
        elif name in shown:
            arm = shown[name]
        else:
            raise UnknownNameError("arm", name, shown, where=where, remedy="Give it a `tool`: a link or a site.")
        offset = np.array([*config.tool_offset, *np.divide(config.tool_rotation, math.hypot(*config.tool_rotation))])
        gripper = arm.gripper if config.gripper is None else config.gripper
        arms[name] = replace(arm, link_from_tool=compose(arm.link_from_tool, offset), gripper=gripper)
    return arms or shown


def _frame(model: mujoco.MjModel, name: str, where: str) -> tuple[int, Array]:
    """Return the body of the link or site `name`, and the pose (7,) of that frame in the body."""
    if (body := mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_BODY, name)) >= 0:
        return body, np.array([0.0, 0, 0, 1, 0, 0, 0])
    if (site := mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_SITE, name)) >= 0:
        return int(model.site_bodyid[site]), np.r_[model.site_pos[site], model.site_quat[site]]
    names = [
        *(model.body(each).name for each in range(1, model.nbody)),
        *(model.site(n).name for n in range(model.nsite)),
    ]
    raise UnknownNameError("link or site", name, filter(None, names), where=where)


class _Search:
    """Finds a model's arms. An arm ends at a joint beyond which there are only gripper joints."""

    def __init__(self, model: mujoco.MjModel, couplings: Couplings, home: Array) -> None:
        self._model, self._couplings, self._home = model, couplings, home
        self._above = [joints_above(model, body) for body in range(model.nbody)]
        self._chains = {above[-1]: above for above in self._above if above}

    def arms(self) -> dict[str, EndEffector]:
        fingers = {joint for joint in self._chains if self._is_finger(joint)}
        fingers = {joint for joint in fingers if self._beyond(joint) <= fingers}
        fingers |= {later for joint in fingers for later in self._beyond(joint)}
        ends = [
            joint
            for joint, chain in self._chains.items()
            if joint not in fingers and self._beyond(joint) <= fingers and len(chain) >= _FEWEST_JOINTS
        ]
        arms = [self._arm(joint) for joint in ends]
        sides = [_side(self._model.joint(joint).name) or _side(arm.link) for joint, arm in zip(ends, arms, strict=True)]
        if len(arms) == 1:
            return {"arm": arms[0]}
        if sorted(sides) == ["left", "right"]:
            return {side: arms[sides.index(side)] for side in ("left", "right")}
        return {arm.link: arm for arm in arms}

    def _beyond(self, joint: int) -> set[int]:
        return {other for other, chain in self._chains.items() if joint in chain[:-1]}

    def _is_finger(self, joint: int) -> bool:
        """Recognise a finger joint by its name, or by a coupling between different branches.

        An arm's own mimic joints lie on one branch.
        """
        model, name = self._model, self._model.joint(joint).name
        group = [model.joint(each).id for each in with_followers({name: 0.0}, self._couplings)]
        group += [model.joint(self._couplings[name].leader).id] if name in self._couplings else []
        forks = any(a not in self._chains[b] and b not in self._chains[a] for a in group for b in group)
        return forks or bool(_GRIPPER.search(name))

    def _arm(self, last: int) -> EndEffector:
        model, fingers = self._model, sorted(self._beyond(last))
        bodies = [body for body, above in enumerate(self._above) if above[-1:] == [last] and model.body(body).name]
        sites = [model.site(site).name for site in range(model.nsite) if model.site_bodyid[site] in bodies]
        palm = model.body_parentid[model.jnt_bodyid[fingers[0]]] if fingers else bodies[-1]
        links = [model.body(body).name for body in bodies]
        site, link = _named(sites, _SITES), _named(links, _LINKS) or model.body(palm).name or links[-1]
        if site:
            link, pose = model.body(model.site(site).bodyid[0]).name, np.r_[model.site(site).pos, model.site(site).quat]
        arm = EndEffector(link, pose if site else np.array([0.0, 0, 0, 1, 0, 0, 0]), {})
        return self._with_gripper(arm, last, fingers)

    def _with_gripper(self, arm: EndEffector, last: int, fingers: list[int]) -> EndEffector:
        """Return the arm with its gripper. A hand with more than two motors does not count as a gripper."""
        model = self._model
        leaders = [joint for joint in fingers if model.joint(joint).name not in self._couplings]
        travel = {model.joint(joint).name: servo_range(model, joint).tolist() for joint in leaders}
        if not 0 < len(leaders) <= 2 or not all(low < high for low, high in travel.values()):
            return arm
        middle, gripper = {name: (low + high) / 2 for name, (low, high) in travel.items()}, {}
        for name, (low, high) in travel.items():
            at_low, at_high = (self._spread(middle | {name: end}, last, fingers) for end in (low, high))
            gripper[name] = (high, low) if at_high < at_low - 1e-4 else (low, high)
        closed, opened = (self._spread({k: ends[n] for k, ends in gripper.items()}, last, fingers) for n in (0, 1))
        is_parallel = len(fingers) > 1 and opened > closed
        return replace(arm, gripper=gripper, width_m=round(opened - closed, 4) if is_parallel else USUAL_WIDTH_M)

    def _spread(self, positions: dict[str, float], last: int, fingers: list[int]) -> float:
        """Return the distance between the fingertip links, or that of a single jaw from the wrist's axis."""
        model, data = self._model, mujoco.MjData(self._model)
        data.qpos = self._home
        for name, position in with_followers(positions, self._couplings).items():
            data.joint(name).qpos = position
        mujoco.mj_kinematics(model, data)
        moved = (body for body, above in enumerate(self._above) if set(above) & set(fingers))
        leaves = [body for body in moved if body not in model.body_parentid]
        out = np.abs((data.xipos[leaves] - data.xanchor[last]) @ data.xaxis[last])
        tips = data.xipos[leaves][np.argsort(-out, kind="stable")[:2]]
        if len(fingers) == 1 or len(tips) == 1:
            return float(np.linalg.norm(np.cross(tips[0] - data.xanchor[last], data.xaxis[last])))
        return math.dist(*tips)


def _named(names: Iterable[str], endings: tuple[str, ...]) -> str | None:
    """Return the first name whose last words match one of the `endings`, which are tried in order."""
    words = {name: re.findall(r"[a-z0-9]+", name.lower()) for name in names}
    matches = (
        name for end in endings for name, own in words.items() if end in ("".join(own[n:]) for n in range(len(own)))
    )
    return next(matches, None)


def _side(name: str) -> str:
    match = re.search(r"left|right|(?<![a-z])[lr](?![a-z])", name.lower())
    return {"l": "left", "r": "right"}[match[0][0]] if match else ""
