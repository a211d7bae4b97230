"""Settings of training and of the baseline comparison."""

from reenact.settings.control import SONIC_MODELS
from reenact.settings.dataset import COLLISIONS
from reenact.settings.jobs import OutputSettings
from reenact.settings.option import Options, option

TASKS = ("Reenact/G1-SonicManip-v0", "Reenact/G1-TableObject-v0")


class TaskSettings(Options):
    controller: str = option("decoupled", "the frozen controller under the policy", choices=("decoupled", "sonic"))
    controller_policy: str | None = option(
        None, "that controller's weights, as --policy of a replay", path="input", names=SONIC_MODELS
    )
    hands: str = option("dex3", "dex3, inspire, wuji or a YAML file", path="file")
    collision: str = option("hull", "an object collides by its convex hull, or in parts", choices=COLLISIONS)
    orientation: bool = option(False, "let the policy turn the wrist too")
    task: str = option(TASKS[0], "the environment", choices=TASKS)


class TrainSettings(OutputSettings, TaskSettings):
    object: str | None = option(None, "a mesh or URDF in place of the stock can", path="file")
    seed: int = option(0, "of the networks and of the training episodes", least=0, most=999_999)
    num_envs: int = option(32, "environments stepped together", least=2, most=16_384)
    iterations: int = option(300, "PPO updates in all, those before a resume included", least=1)
    minutes: float | None = option(None, "stop after the update that passes this much wall time", above=0)
    save_interval: int = option(25, "updates between checkpoints", least=1)
    threads: int | None = option(None, "threads for physics (default: all cores)", least=1)
    eval_episodes: int = option(20, "episodes on unseen seeds, before and after", least=1, most=1000)
    resume: bool = option(False, "go on from the newest checkpoint in --out")
    smoke: bool = option(False, "run the scripted reach, close and lift, with no learning")
    no_live: bool = option(False, "do not write live.json for `reenact view`")


class BaselineSettings(OutputSettings, TaskSettings):
    policy: str = option("scripted", "scripted, an ONNX file from `reenact train`, or coordex", path="file")
    clips: str | None = option(
        None, "clips, meshes or URDFs whose objects to try, separated by commas", path="any", many=True
    )
    clip_keys: str | None = option(None, "a key map for those clips", path="input")
    quat_order: str | None = option(None, "their quaternion order, if not wxyz", choices=("wxyz", "xyzw"))
    checkpoints: str | None = option(None, "for coordex: the ckpts folder of its repository", path="input")
    episodes: int = option(10, "episodes for each object", least=1, most=1000)
    seed: int = option(0, "of the first placement", least=0)
    size: str | None = option(None, "of the videos, as WxH")
    fps: float | None = option(None, "of the videos", above=0)
    no_video: bool = option(False, "keep the traces, and draw nothing")
