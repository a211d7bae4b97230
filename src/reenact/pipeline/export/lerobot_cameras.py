"""The videos of a simulated export: choosing their cameras, and rendering them."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reenact.data import Array, State
from reenact.datasets.video import camera_name
from reenact.errors import InputError
from reenact.pipeline.export.lerobot_pictures import is_depth_map, sample_of_colours, sampled_rows, video_info
from reenact.progress import say
from reenact.render.checks import check_render, chosen_cameras, picture_size
from reenact.render.variation import VariedCameras
from reenact.render.video import ENCODERS, VideoWriter
from reenact.scenes import Scene
from reenact.settings import LeRobotSettings, RenderSettings

_IMAGE = "observation.images."
_ON_WRIST = re.compile("wrist|hand|gripper", re.IGNORECASE)


@dataclass(frozen=True)
class Video:
    key: str
    camera: str
    size: tuple[int, int]
    codec: str = "h264"
    is_declared: bool = False
    """Whether it has the size and the codec of the real dataset's video of this key."""


def videos_for(settings: LeRobotSettings, cameras: Sequence[str], declared: Mapping[str, Any]) -> list[Video]:
    """Return the videos of --camera, else one per colour video of the real dataset, else one per scene camera."""
    if settings.camera == "none":
        return []
    real = {camera_name(key): key for key, each in declared.items() if each.get("dtype") == "video"}
    real = {name: key for name, key in real.items() if not is_depth_map(declared[key])}
    named = [
        [word.strip() for word in each.split("=", 1)] for each in (settings.camera or "").split(",") if each.strip()
    ]
    shown = {each[0]: each[-1] for each in named} or _matched([name for name in real if "depth" not in name], cameras)
    drawing = replace(settings.drawing(), camera=",".join(shown.values()))
    check_render(drawing, cameras)
    videos = []
    for name, camera in (shown or {name: name for name in chosen_cameras(drawing, cameras)}).items():
        if not re.fullmatch(r"\w[\w. -]*", key := real.get(name, _IMAGE + name)) or not (name and camera):
            raise InputError(
                f"Cannot write {camera!r} as the video {name!r}. Give --camera as in front,wrist=wrist_cam."
            )
        info, size = video_info(declared.get(key, {})), picture_size(drawing)
        shape = [side for side in declared.get(key, {}).get("shape", ()) if side != 3]
        own = (shape[1], shape[0]) if len(shape) == 2 and not (shape[0] % 2 or shape[1] % 2) else None
        if own and (not settings.size or size == own):
            size, codec = picture_size(replace(drawing, size=f"{own[0]}x{own[1]}")), info.get("video.codec")
            videos.append(Video(key, camera, size, codec if codec in ENCODERS else "h264", is_declared=True))
        else:
            videos.append(Video(key, camera, size))
    return videos


def _matched(recorded: Sequence[str], cameras: Sequence[str]) -> dict[str, str]:
    """Match each real camera to the scene's camera of that name, or else to an unused one with a similar mount."""
    shown = {name: name for name in recorded if name in cameras}
    for name in (name for name in recorded if name not in shown):
        alike = [each for each in cameras if bool(_ON_WRIST.search(each)) == bool(_ON_WRIST.search(name))]
        other_side = "right" if "left" in name else "left" if "right" in name else None
        if free := [each for each in alike if each not in shown.values() and not (other_side and other_side in each)]:
            shown[name] = free[0]
            say(f"The video {name} shows the camera {free[0]} (--camera {name}=CAMERA to change).")
    return shown


@dataclass(frozen=True)
class Shoot:
    """All videos of one episode in one look. It can be sent to another process."""

    scene: Scene
    folders: Sequence[Path]
    states: Sequence[State]
    files: Mapping[Video, Path]
    settings: RenderSettings
    seed: Sequence[int] | None
    fps: float


def draw_videos(shoot: Shoot) -> dict[str, list[Array]]:
    """Render the videos, and return pixel samples of each, by its key."""
    samples: dict[str, list[Array]] = {video.key: [] for video in shoot.files}
    counted = set(sampled_rows(len(shoot.states)).tolist())
    for size in dict.fromkeys(video.size for video in shoot.files):
        videos = [video for video in shoot.files if video.size == size]
        settings = replace(shoot.settings, camera=",".join(each.camera for each in videos), size=f"{size[0]}x{size[1]}")
        with contextlib.ExitStack() as stack:
            cameras = VariedCameras(shoot.scene, shoot.folders, settings, shoot.seed, shoot.states, quick=True)
            stack.callback(cameras.close)
            writers = [
                stack.enter_context(VideoWriter(shoot.files[each], size, shoot.fps, seekable=True, codec=each.codec))
                for each in videos
            ]
            for row, state in enumerate(shoot.states):
                pictures = cameras.draw(state)
                for video, writer in zip(videos, writers, strict=True):
                    writer.write(pictures[video.camera])
                    samples[video.key] += [sample_of_colours(pictures[video.camera])] if row in counted else []
            for writer in writers:
                writer.finish()
    return samples
