"""A person who steps onto a box, sits down, or lifts a box, as joint positions."""

import numpy as np

from reenact.geometry.series import eased

FPS, BONE = 30, 0.41
JOINTS = [f"{side}_{joint}" for side in "LR" for joint in ("Hip", "Knee", "Ankle", "Toe", "Shoulder", "Elbow", "Wrist")]
BOX = '<mujoco><worldbody><body><freejoint/><geom type="box" size=".15 .17 .2" mass="1"/></body></worldbody></mujoco>'


def _path(keys):
    keys, time = np.array(keys, float), np.arange(round(keys[-1][0] * FPS)) / FPS
    place = np.interp(time, keys[:, 0], np.arange(len(keys)))
    return np.column_stack(
        [np.interp(place // 1 + eased(place % 1), np.arange(len(keys)), each) for each in keys.T[1:]]
    )


def _bent(top, end, bone, towards):
    line = end - top
    length = np.linalg.norm(line, axis=1, keepdims=True)
    out = towards - line * (line @ towards)[:, None] / length**2
    return (
        top
        + line / 2
        + out / np.linalg.norm(out, axis=1, keepdims=True) * np.sqrt((bone**2 - length**2 / 4).clip(1e-4))
    )


def positions(hips, left, right, hands=None):
    """Keyframes of (time, x, z, lean) for the hips, and of (time, x, z) for each ankle and for both wrists."""
    (x, z, lean), points = _path(hips).T, []
    for sign, foot in ((1, left), (-1, right)):
        hip, ankle = np.c_[x, 0 * x + 0.1 * sign, z], np.insert(_path(foot), 1, 0.12 * sign, axis=1)
        shoulder = hip + np.c_[0.52 * np.sin(lean), 0 * x + 0.08 * sign, 0.52 * np.cos(lean)]
        wrist = (
            np.insert(_path(hands), 1, 0.21 * sign, axis=1)
            if hands
            else shoulder + np.array([0.15, 0.15 * sign, -0.45])
        )
        knee, elbow = (
            _bent(hip, ankle, BONE, np.array([1, 0, 0.3])),
            _bent(shoulder, wrist, 0.28, np.array([-1, sign, 0])),
        )
        points += [hip, knee, ankle, ankle + np.array([0.13, 0, -0.06]), shoulder, elbow, wrist]
    return np.stack(points, axis=1)


def stepping(rise):
    """Two steps on the floor, and one up."""
    up, top = 0.08 + rise, 0.2 + rise
    hips = [
        (0, 0, 0.86, 0.05),
        (0.5, 0, 0.86, 0.05),
        (1.3, 0.15, 0.84, 0.05),
        (2.1, 0.3, 0.86, 0.05),
        (2.9, 0.42, 0.84, 0.2),
    ]
    hips += [(3.5, 0.68, 0.76 + rise, 0.2), (4.1, 0.75, 0.86 + rise, 0.05), (5, 0.75, 0.86 + rise, 0.05)]
    left = [
        (0, 0, 0.08),
        (0.6, 0, 0.08),
        (0.9, 0.15, 0.15),
        (1.2, 0.3, 0.08),
        (2.1, 0.3, 0.08),
        (2.45, 0.36, top),
        (2.65, 0.7, top),
    ]
    right = [
        (0, 0, 0.08),
        (1.4, 0, 0.08),
        (1.7, 0.15, 0.15),
        (2, 0.3, 0.08),
        (3.1, 0.3, 0.08),
        (3.6, 0.36, top),
        (3.9, 0.7, top),
    ]
    return positions(hips, [*left, (2.85, 0.75, up), (5, 0.75, up)], [*right, (4.1, 0.75, up), (5, 0.75, up)])


def sitting(lean=0.0, back=0.42):
    feet = [(0, 0, 0.08), (3.5, 0, 0.08)]
    hips = [
        (0, 0, 0.86, 0.05),
        (0.5, 0, 0.86, 0.05),
        (1.4, -0.28, 0.58, 0.7),
        (2, -back, 0.52, lean),
        (3.5, -back, 0.52, lean),
    ]
    return positions(hips, feet, feet)


def lifting(table=0.0):
    """Also the box's poses. It starts on the floor, or in the air where a table was."""
    feet, low = [(0, 0, 0.08), (4, 0, 0.08)], (-0.2, 0.6 + table / 2, 1.1 - table)
    hips = [
        (0, 0, 0.86, 0.05),
        (0.3, 0, 0.86, 0.05),
        (1.4, *low),
        (1.8, *low),
        (3.2, -0.03, 0.86, 0.05),
        (4, -0.03, 0.86, 0.05),
    ]
    box = [(0, 0.48, 0.2 + table), (1.8, 0.48, 0.2 + table), (3.2, 0.38, 0.9), (4, 0.38, 0.9)]
    hands = [
        (0, 0.15, 0.95),
        (0.3, 0.15, 0.95),
        (1.4, 0.42, 0.38 + table),
        (1.8, 0.42, 0.38 + table),
        (3.2, 0.3, 1.03),
        (4, 0.3, 1.03),
    ]
    return positions(hips, feet, feet, hands), np.insert(_path(box), 1, 0, axis=1)


def write(folder, joints, box=None, **more):
    if box is not None:
        (folder / "crate.xml").write_text(BOX)
        more |= {"object_pos": box, "object_quat": np.tile([1.0, 0, 0, 0], (len(box), 1))}
    np.savez(folder / "take.npz", joint_positions=joints, joint_names=JOINTS, fps=FPS, **more)
    return folder / "take.npz"
