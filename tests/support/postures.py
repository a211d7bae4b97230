"""People who walk, jump, climb, sit, kneel, crawl and lie, on a floor at z = 0."""

import numpy as np
from scipy.spatial.transform import Rotation

from support.person import SIDES, Person, posed, walking

FRAMES, FPS = 60, 30
_PHASE = 2 * np.pi * np.arange(FRAMES) / FPS
_ZERO = 0 * _PHASE


def _pitched(**degrees):
    """Angles about Y by joint. A limb's are for both sides, and a function is given the side's sign."""
    angles = {}
    for joint, value in degrees.items():
        for name, sign in [(joint, 1)] if joint == "pelvis" else [(f"{s}_{joint}", n) for s, n in SIDES.items()]:
            angles[name] = np.radians(np.c_[_ZERO, _ZERO + (value(sign) if callable(value) else value), _ZERO])
    return angles


def _on_floor(angles, joint, height, path=(0, 0, 0)):
    """With the lower one of a pair of joints at that height, and then moved along a path."""
    points = posed(angles, root=np.zeros(3)).points
    lowest = np.minimum(*(points[f"{side}_{joint}"][:, 2] for side in SIDES))
    return posed(angles, root=np.c_[_ZERO, _ZERO, height - lowest] + path)


def jumping(drift_m_s=0.0):
    """Twice, on the spot."""
    crouch, flight = 35 * np.maximum(0, np.sin(_PHASE)), 0.25 * np.maximum(0, -np.sin(_PHASE))
    angles = _pitched(hip=-5 - crouch, knee=10 + 2 * crouch, ankle=-5 - crouch, elbow=-30)
    return _on_floor(angles, "toe", 0.02, np.c_[_ZERO, _ZERO, flight + drift_m_s * np.arange(FRAMES) / FPS])


def standing(bow_deg=0.0):
    """On the spot, with the forearms moving. A bow keeps the body over its feet."""
    angles = _pitched(pelvis=bow_deg, hip=-1.25 * bow_deg, ankle=0.25 * bow_deg, elbow=-20 + 10 * np.sin(_PHASE))
    return _on_floor(angles, "toe", 0.02)


def climbing():
    """Up a ladder, hand over hand."""
    step = np.sin(_PHASE)
    angles = _pitched(
        pelvis=8,
        hip=lambda sign: -58 - 25 * sign * step,
        knee=lambda sign: 65 + 25 * sign * step,
        ankle=-15,
        shoulder=lambda sign: -100 + 25 * sign * step,
        elbow=-50,
    )
    return posed(angles, root=np.c_[_ZERO, _ZERO, 0.85 + 0.4 * np.arange(FRAMES) / FPS])


def sitting_on_a_chair():
    return _on_floor(_pitched(hip=-90, knee=90, shoulder=-20, elbow=-60 + 20 * np.sin(_PHASE)), "toe", 0.02)


def sitting_on_the_floor():
    angles = _pitched(pelvis=-15, hip=-100, knee=53, ankle=40, shoulder=40, elbow=-10 + 5 * np.sin(_PHASE))
    return _on_floor(angles, "hip", 0.1)


def kneeling():
    """Upright, with the insteps on the floor."""
    return _on_floor(_pitched(hip=-10, knee=100, ankle=70, elbow=-40 + 30 * np.sin(_PHASE)), "knee", 0.05)


def crawling():
    step = 15 * np.sin(_PHASE)
    angles = _pitched(
        pelvis=78,
        hip=lambda sign: -78 + sign * step,
        knee=lambda sign: 90 - sign * step,
        ankle=65,
        shoulder=lambda sign: -78 - sign * step,
        elbow=-10,
    )
    return _on_floor(angles, "knee", 0.05, np.c_[0.3 * np.arange(FRAMES) / FPS, _ZERO, _ZERO])


def lying():
    """On the back, with relaxed feet and one knee drawn up."""
    angles = _pitched(
        pelvis=-90,
        hip=lambda sign: -50 * (sign > 0),
        knee=lambda sign: 103 * (sign > 0),
        ankle=35,
        elbow=-40 + 30 * np.sin(_PHASE),
    )
    return _on_floor(angles, "hip", 0.09)


def lying_straight():
    """On the back, exactly as one stands."""
    return _on_floor(_pitched(pelvis=-90, elbow=-20 + 10 * np.sin(_PHASE)), "hip", 0.09)


POSTURES = {
    make.__name__: make()
    for make in (walking, jumping, climbing, sitting_on_a_chair, sitting_on_the_floor, kneeling, crawling, lying)
}


def with_sloping_feet(person, degrees):
    """As a rig shows the person whose foot bones point further down, by that angle, than its rest pose says."""
    slope = Rotation.from_euler("y", degrees, degrees=True)
    feet = {name: turns * slope for name, turns in person.rotations.items() if name.endswith(("ankle", "toe"))}
    return Person(person.fps, person.points, person.rotations | feet)


def moved(person, turn, shift=(0, 0, 0)):
    points = {name: turn.apply(path) + shift for name, path in person.points.items()}
    return Person(person.fps, points, {name: turn * rotations for name, rotations in person.rotations.items()})
