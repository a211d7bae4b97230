"""The clip inside a motion tracker's ONNX file, as Holosoma and BeyondMimic export it."""

import bisect
import math
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from reenact.data import CONTROL_HZ, Array, Episode
from reenact.data.onnx_metadata import BeyondMimicMetadata, HolosomaMetadata
from reenact.datasets.dataset import MotionFile
from reenact.datasets.limits import MAX_FRAMES, check_size
from reenact.datasets.locate import SAMPLES
from reenact.datasets.timing import frame_rate, rescaled
from reenact.datasets.units import wxyz
from reenact.errors import InputError

# The outputs that hold a link's pose, and the order of its quaternion.
_POSE_OUTPUTS = {("ref_pos_xyz", "ref_quat_xyzw"): "xyzw", ("body_pos_w", "body_quat_w"): "wxyz"}
_MAX_INPUT = 1 << 20


class TrackerClip(MotionFile):
    def read(self, index: int) -> Episode:
        try:
            return self._episode()
        except InputError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise InputError(
                f"{self.source} is cut off, or is not a motion tracker's ONNX file "
                f"({str(error).strip()[:200]}). Copy or export it again."
            ) from error

    def _episode(self) -> Episode:
        notes: list[str] = []
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        session = onnxruntime.InferenceSession(self.path, options, ["CPUExecutionProvider"], enable_fallback=0)
        clip = _Clip(self.source, session)
        names, link, stated = self._metadata(session.get_modelmeta().custom_metadata_map)
        fps = frame_rate(self.source, stated, self.settings, notes, usual=CONTROL_HZ)
        frames = _table_length(self.path) or clip.moving_length()
        check_size(self.source, frames, len(names))
        if self.settings.duration and self.settings.duration * fps < frames:
            frames = min(frames, math.ceil(self.settings.duration * fps) + 1)
        joint_pos, joint_vel, position, rotation = clip.series(frames)
        root = {"root_pose": np.hstack([position, wxyz(rotation, clip.quat_order)]), "root_body": link}
        policy = SAMPLES.get(self.source) or str(self.path.absolute()) if clip.has_policy else None
        stored = rescaled(joint_vel, stated or CONTROL_HZ, self.settings)
        return self.episode(np.arange(frames) / fps, names, joint_pos, notes, joint_vel=stored, **root, policy=policy)

    def _metadata(self, metadata: dict[str, str]) -> tuple[tuple[str, ...], str, float | None]:
        """Return the joint names, the link whose pose the clip stores, and the frame rate if it is stated."""
        if HolosomaMetadata.KEY in metadata:
            holosoma = HolosomaMetadata(self.source, metadata)
            return holosoma.joint_names, holosoma.anchor, holosoma.rate
        listed = BeyondMimicMetadata(self.source, metadata)
        return listed.words("joint_names"), listed.words("body_names")[0], None


def _table_length(path: Path) -> int | None:
    """Return the number of rows in the graph's lookup table for `joint_pos`, including any final hold."""
    graph = onnx.load(path, format="protobuf", load_external_data=False).graph
    makers = {name: node for node in graph.node for name in node.output}
    tables = {each.name: each for each in graph.initializer}
    tables |= {node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"}
    name = "joint_pos"
    while name not in tables and name in makers and makers[name].input:
        name = makers[name].input[0]
    return int(tables[name].dims[0]) if name in tables and len(tables[name].dims) == 2 else None


class _Clip:
    """The graph looks a frame up by `time_step`, and repeats the last one beyond the end."""

    def __init__(self, source: str, session: onnxruntime.InferenceSession) -> None:
        self._source = source
        self._session = session
        outputs = {output.name for output in session.get_outputs()}
        shapes = {each.name: [n if isinstance(n, int) else 1 for n in each.shape] for each in session.get_inputs()}
        pose = next((pair for pair in _POSE_OUTPUTS if outputs >= {"joint_pos", "joint_vel", *pair}), None)
        if pose is None or "time_step" not in shapes or sum(map(math.prod, shapes.values())) > _MAX_INPUT:
            raise InputError(
                f"{source} holds no motion: a tracker takes `time_step` and gives `joint_pos`, `joint_vel` and a pose. "
                "Give its folder, if a motion is in params/ there. To use it as a controller, pass it as --policy."
            )
        self.has_policy = len(shapes) > 1
        self.quat_order = _POSE_OUTPUTS[pose]
        self._outputs = ["joint_pos", "joint_vel", *pose]
        self._inputs = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}

    def moving_length(self) -> int:
        """Return the number of frames up to the last change, which is all that running the graph can reveal."""
        last = self._frame(MAX_FRAMES)

        def ended(step: int) -> bool:
            return all(a.tobytes() == b.tobytes() for a, b in zip(self._frame(step), last, strict=True))

        # Down from the top before bisecting, because a clip may pass through its last pose earlier on.
        high = low = MAX_FRAMES
        while low > 0 and ended(low):
            high, low = low, int(low * 0.95)
        return bisect.bisect_left(range(high), True, lo=low, key=ended) + 1

    def series(self, frames: int) -> list[Array]:
        """Return the joint positions and velocities, and the first link's positions and quaternions."""
        joints = self._frame(0)[0].size
        series = [np.empty((frames, width)) for width in (joints, joints, 3, 4)]
        for step in range(frames):
            for rows, output in zip(series, self._frame(step), strict=True):
                rows[step] = output.ravel()[: rows.shape[1]]
        return series

    def _frame(self, step: int) -> list[np.ndarray]:
        self._inputs["time_step"].fill(step)
        return list(self._session.run(self._outputs, self._inputs))
