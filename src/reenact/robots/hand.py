"""One hand or gripper without its arm: a root link and its subtree."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import mujoco
import numpy as np

from reenact.data import Array
from reenact.robots.anatomy import FINGER_NAMES, Anatomy, anatomy_of, palm_of
from reenact.robots.cameras import Vector
from reenact.robots.couplings import Coupling, add_couplings, couplings_of
from reenact.robots.description import read_model
from reenact.robots.motors import driven_joints, effort_limit
from reenact.robots.specs import TOUCHES_SCENE, attach, compile_bare

# For a hand's own model: kp and kd, the least armature in kg m², and the effort limit in N m if it states none.
USUAL_GAINS, _LEAST_ARMATURE, USUAL_EFFORT = (3.0, 0.1), 0.002, 0.7


@dataclass(frozen=True, eq=False, kw_only=True)
class Hand:
    side: str
    link: str
    """The root link, whose pose is the hand's pose."""
    source: mujoco.MjSpec
    """The spec of the hand alone, with `link` at the origin. Do not modify it."""
    where: str
    gains: tuple[float, float] | None = None
    """kp and kd of the finger servos; None to use the model's."""
    tips: Mapping[str, tuple[str, Vector]] = field(default_factory=dict)
    """The `fingertips` of the hand's YAML file."""
    has_palm_axes: bool = False
    """Whether its link is known to have the axes of `Anatomy.link_from_palm`, as the G1's wrists do."""
    notes: tuple[str, ...] = ()

    def attach_to(self, parent: mujoco.MjsBody, pose: Array | None = None, prefix: str = "") -> mujoco.MjsBody:
        """Attach a copy of the hand at `pose` (7,) in the parent's frame, and return its root body."""
        spec = self.copy()
        if pose is not None:
            spec.body(self.link).pos, spec.body(self.link).quat = pose[:3], pose[3:]
        return attach(parent, spec.body(self.link), prefix)

    def copy(self) -> mujoco.MjSpec:
        """Return a copy whose defaults are a class of their own, so that a saved scene does not apply the arm's."""
        spec = self.source.copy()
        spec.default.name = self.link
        for element in (*spec.bodies[1:], *spec.joints, *spec.geoms, *spec.sites):
            if not element.classname or element.classname.name == self.link:
                element.classname = spec.default
        return spec

    @cached_property
    def model(self) -> mujoco.MjModel:
        return compile_bare(self.source.copy(), self.where)

    @cached_property
    def couplings(self) -> dict[str, Coupling]:
        return couplings_of(self.model)

    @property
    def joint_names(self) -> tuple[str, ...]:
        return tuple(joint.name for joint in self.source.joints)

    @cached_property
    def anatomy(self) -> Anatomy:
        return anatomy_of(self.model, self.couplings, self.side, self.where)

    @property
    def link_from_palm(self) -> Array:
        inferred = self.anatomy.link_from_palm
        return np.array([inferred[0], 0, 0, 1, 0, 0, 0]) if self.has_palm_axes else inferred

    @property
    def fingertips(self) -> Mapping[str, tuple[str, Vector | Array]]:
        """The fingertip that follows each human finger: a link, and a point in that link's frame."""
        inferred = zip(FINGER_NAMES, self.anatomy.fingers, strict=False)
        return self.tips or {name: (finger.link, finger.tip) for name, finger in inferred}


def cut_out(whole: mujoco.MjSpec, link: str, prefix: str = "") -> mujoco.MjSpec:
    """Return a spec of the subtree of `link`, without that link's own joints. This modifies `whole`."""
    spec, body = mujoco.MjSpec(), whole.body(link)
    spec.compiler.degree = False
    for element in (*body.joints, *whole.sensors, *whole.cameras):
        whole.delete(element)
    body.pos, body.quat, body.alt.type = (0, 0, 0), (1, 0, 0, 0), mujoco.mjtOrientation.mjORIENTATION_QUAT
    whole.default.name = f"{link}_model"
    attach(spec.worldbody, body, prefix)
    return spec


def keep_off_itself(spec: mujoco.MjSpec) -> None:
    """Let a hand collide only with objects and the floor, as the hulls of its links overlap. A scene may add more."""
    for geom in spec.geoms:
        geom.contype, geom.conaffinity = TOUCHES_SCENE * bool(geom.contype or geom.conaffinity), 0


def read_hand(path: Path, side: str) -> Hand:
    """Read the palm and the fingers from a hand's own URDF or MJCF file. All names get the side as a prefix."""
    whole = read_model(path).spec
    for number, body in enumerate(whole.bodies):
        body.name = body.name or f"link_{number}"
    model = compile_bare(whole.copy(), str(path))
    palm, prefix = model.body(palm_of(model, str(path))).name, f"{side}_"
    spec, unlimited = cut_out(whole, palm, prefix), 0
    keep_off_itself(spec)
    model = compile_bare(spec.copy(), str(path))
    for number, joint in enumerate(spec.joints):
        joint.armature = max(joint.armature, _LEAST_ARMATURE)
        if not effort_limit(model, number):
            joint.actfrclimited, joint.actfrcrange = (
                mujoco.mjtLimited.mjLIMITED_TRUE,
                np.multiply(USUAL_EFFORT, (-1, 1)),
            )
            unlimited += 1
    # A scene gives each joint a servo, so those that share one motor are tied together.
    for actuator in range(model.nu):
        names = [model.joint(joint).name for joint in driven_joints(model, actuator)]
        if not couplings_of(model).keys() & names:
            add_couplings(spec, {name: Coupling(names[0]) for name in names[1:]})
    notes = (f"{path.name} states no effort limit for {unlimited} joints. They get {USUAL_EFFORT} N m.",) * (
        unlimited > 0
    )
    return Hand(side=side, link=prefix + palm, source=spec, where=str(path), gains=USUAL_GAINS, notes=notes)
