"""Legged robots that tests write themselves, as MJCF or URDF, whose body parts are known by construction."""

from dataclasses import dataclass, field

import numpy as np

X, Y, Z = np.eye(3)


@dataclass
class Link:
    """All is in the world, with every joint at zero."""

    name: str
    place: np.ndarray
    axis: np.ndarray | None = None
    box: tuple = ((0, 0, 0), (0.01, 0.01, 0.01))
    """Its centre from `place`, and its half extents."""
    children: list = field(default_factory=list)

    def add(self, name, offset, axis, *box):
        self.children.append(child := Link(name, self.place + offset, axis, *([box] if box else [])))
        return child


def biped(arms="hanging", torso_is_base=False):
    """`arms` are hanging, out, bent or None. A leg is 0.8 m long, and a hand has two fingers."""
    trunk = [("pelvis", ((0, 0, 0), (0.06, 0.06, 0.04))), ("chest", ((0, 0, 0.25), (0.06, 0.08, 0.15)))]
    (first, box), (second, other_box) = trunk[::-1] if torso_is_base else trunk
    base = Link(first, np.zeros(3), None, box)
    waist = base.add(second, 0, Z, *other_box)
    pelvis, chest = (waist, base) if torso_is_base else (base, waist)
    for side, out in (("left", Y), ("right", -Y)):
        hip = pelvis.add(f"{side}_hip_pitch", 0.1 * out - 0.1 * Z, Y).add(f"{side}_hip", 0, X)
        knee = hip.add(f"{side}_hip_yaw", -0.15 * Z, Z).add(f"{side}_knee", -0.25 * Z, Y)
        knee.add(f"{side}_ankle_pitch", -0.4 * Z, Y).add(f"{side}_ankle", 0, X, (0.04, 0, -0.04), (0.1, 0.04, 0.01))
        if arms:
            upper, bend = (out, Z) if arms == "out" else (-Z, Y)
            fore = X if arms == "bent" else upper
            shoulder = chest.add(f"{side}_shoulder_pitch", 0.2 * out + 0.4 * Z, Y).add(f"{side}_shoulder", 0, X)
            elbow = shoulder.add(f"{side}_arm_twist", 0.1 * upper, upper).add(f"{side}_elbow", 0.18 * upper, bend)
            wrist = elbow.add(f"{side}_wrist_twist", 0.1 * fore, fore).add(f"{side}_wrist", 0.15 * fore, bend)
            for finger in (-1, 1):
                wrist.add(f"{side}_finger{finger + 1}", 0.06 * fore + 0.02 * finger * bend, bend)
    if arms:
        chest.add("neck", 0.45 * Z, Z).add("head", 0.03 * Z, Y, (0, 0, 0.08), (0.06, 0.06, 0.06))
    return base


def quadruped():
    base = Link("trunk", np.zeros(3), None, ((0, 0, 0), (0.2, 0.06, 0.04)))
    for leg, place in {"fl": X + Y / 2, "fr": X - Y / 2, "hl": Y / 2 - X, "hr": -X - Y / 2}.items():
        thigh = base.add(f"{leg}_hip", 0.2 * place, X).add(f"{leg}_thigh", 0, Y)
        thigh.add(f"{leg}_calf", -0.2 * Z, Y, (0, 0, -0.1), (0.01, 0.01, 0.1))
    return base


def walk(link, parent=None):
    yield link, parent
    for child in link.children:
        yield from walk(child, link)


def _text(vector):
    return " ".join(f"{each:.9g}" for each in vector)


def write_mjcf(path, base, turn=None, geom="", more=""):
    """`turn` (3, 3) takes the whole robot to other axes and another size. `geom` is attributes of each shape."""
    turn = np.eye(3) if turn is None else turn

    def body(link, origin):
        joint = "<freejoint/>" if link.axis is None else f'<joint name="{link.name}" axis="{_text(turn @ link.axis)}"/>'
        centre, halves = (turn @ each for each in link.box)
        shape = f'<geom name="{link.name}" type="box" pos="{_text(centre)}" size="{_text(abs(halves))}" {geom}/>'
        inner = "".join(body(child, link.place) for child in link.children)
        return f'<body name="{link.name}" pos="{_text(turn @ (link.place - origin))}">{joint}{shape}{inner}</body>'

    path.write_text(f"<mujoco><worldbody>{body(base, np.zeros(3))}</worldbody>{more}</mujoco>")
    return path


def write_urdf(path, base):
    parts = []
    for link, parent in walk(base):
        shape = f'<origin xyz="{_text(link.box[0])}"/><geometry><box size="{_text(2 * np.array(link.box[1]))}"/>'
        parts.append(f'<link name="{link.name}"><collision>{shape}</geometry></collision></link>')
        if parent:
            parts.append(
                f'<joint name="{link.name}" type="continuous"><parent link="{parent.name}"/><child link="{link.name}"/>'
                f'<origin xyz="{_text(link.place - parent.place)}"/><axis xyz="{_text(link.axis)}"/></joint>'
            )
    path.write_text(f'<robot name="legged">{"".join(parts)}</robot>')
    return path
