"""Objects and hand clips, written as files."""

import numpy as np
import trimesh
from PIL import Image
from scipy.spatial.transform import Rotation

from reenact.data import Episode, HandMotion
from reenact.scenes.objects import load_object

RADIUS, HEIGHT = 0.028, 0.12
# Body +Y to world +Z.
UPRIGHT = Rotation.from_euler("x", 90, degrees=True)


def write_can(folder, name="can.obj", sections=32, height=HEIGHT):
    """Y-up, with a texture whose upper half is blue and lower half yellow. Its origin is 1 cm below its centre."""
    mesh = trimesh.creation.cylinder(RADIUS, height, sections=sections)
    x, y, z = mesh.vertices.T
    uv = np.stack([np.arctan2(y, x) / (2 * np.pi) + 0.5, 0.9 * z / height + 0.5], axis=1)
    pixels = np.zeros((8, 8, 3), np.uint8)
    pixels[:4], pixels[4:] = (0, 0, 255), (255, 255, 0)
    visual = trimesh.visual.TextureVisuals(uv=uv, image=Image.fromarray(pixels))
    vertices = UPRIGHT.inv().apply(mesh.vertices + np.array([0, 0, 0.01]))
    trimesh.Trimesh(vertices, mesh.faces, visual=visual, process=False).export(folder / name)
    return folder / name


def hand_keypoints(curl):
    """(T, 21, 3) of a right hand with X along the fingers, Y out of the palm and Z on the thumb's side."""
    points = np.zeros((len(curl), 21, 3))
    for finger, (x, z) in enumerate([(0.09, 0.025), (0.092, 0.003), (0.086, -0.018), (0.075, -0.036)]):
        points[:, 5 + 4 * finger] = x, 0, z
        for bone, length in enumerate((0.042, 0.026, 0.022), 1):
            step = length * np.stack([np.cos(bone * curl), np.sin(bone * curl), 0 * curl], axis=1)
            points[:, 5 + 4 * finger + bone] = points[:, 4 + 4 * finger + bone] + step
    for bone, length in enumerate((0.025, 0.032, 0.028, 0.022), 1):
        angle = np.pi / 2 - 0.3 * (bone - 1) * curl
        points[:, bone] = points[:, bone - 1] + length * np.stack(
            [np.cos(angle), np.sin(angle), 0.1 + 0 * curl], axis=1
        )
    return points


def pick_arrays(tilt_deg=8.0, above=0.03, seconds=4.0):
    """A hand comes from the side, closes on the can and lifts it 10 cm: far away, turned, tilted and in the air."""
    time = np.arange(round(30 * seconds) + 1) / 30
    approach, close, lift = (np.clip((time - start) / 0.8, 0, 1) for start in (0.3, 1.2, 2.2))
    can = np.outer(lift, (0, 0, 0.1))
    wrist = can + np.array([-0.06, -0.042, 0.01]) + np.outer(1 - approach, (0, -0.06, 0))
    keypoints = wrist[:, None] + hand_keypoints(0.05 + 1.05 * close)
    turn, place = Rotation.from_euler("xz", (tilt_deg, 70), degrees=True), np.array([1.1, 0.4, 0.8 + above])
    return {
        "fps": 30,
        "hand_keypoints": turn.apply(keypoints.reshape(-1, 3)).reshape(keypoints.shape) + place,
        "object_pos": turn.apply(can) + place,
        "object_quat": np.tile((turn * UPRIGHT).as_quat(scalar_first=True), (len(time), 1)),
        "object_file": "can.obj",
    }


def write_clip(folder, name="pick.npz", without=(), **changes):
    write_can(folder)
    np.savez(folder / name, **{key: value for key, value in (pick_arrays() | changes).items() if key not in without})
    return folder / name


def write_chest(folder, joint="revolute", name="chest.urdf"):
    """A box of 0.3 kg that is 4 cm high. Its lid of 0.05 kg and 1 cm has a hinge at the top of the face at -X."""

    def link(name, mass, height, origin):
        shape = f'<origin xyz="{origin}"/><geometry><box size="0.1 0.08 {height}"/></geometry>'
        return f'<link name="{name}"><inertial><mass value="{mass}"/></inertial><collision>{shape}</collision></link>'

    (folder / name).write_text(
        f'<robot name="chest">{link("lid", 0.05, 0.01, "0.05 0 0.005")}{link("base", 0.3, 0.04, "0 0 0.02")}'
        f'<joint name="hinge" type="{joint}"><parent link="base"/><child link="lid"/><origin xyz="-0.05 0 0.04"/>'
        '<axis xyz="0 -1 0"/><limit lower="0" upper="2" effort="1" velocity="1"/></joint></robot>'
    )
    return folder / name


def chest_episode(folder, angles):
    """The chest stands on the table with its lid at `angles`, at 50 Hz. An open hand hovers beside it."""
    frames = len(angles)
    keypoints = hand_keypoints(np.full(frames, 0.1)) + np.array([0.2, 0, 1.0])
    return Episode(
        index=0,
        source="chest",
        time=np.arange(frames) / 50,
        joint_names=(),
        joint_pos=np.zeros((frames, 0)),
        hands="dex3",
        hand=HandMotion(keypoints=keypoints, object=load_object(write_chest(folder)).keys),
        objects={"object": np.tile([0, 0, 0.75, 1.0, 0, 0, 0], (frames, 1))},
        object_joints={"object/hinge": np.asarray(angles)},
    )
