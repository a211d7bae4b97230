"""Settings of training and of the baseline comparison."""

from reenact.settings.control import SONIC_MODELS
from reenact.settings.dataset import COLLISIONS
from reenact.settings.jobs import OutputSettings
from reenact.settings.option import Options, option

TASKS = ("Reenact/G1-SonicManip-v0", "Reenact/G1-TableObject-v0")


class TaskSettings(Options):
    controller: str = option("decoupled", "the frozen controller under the policy", choices=("decoupled", "sonic"))
    controller_policy: str | None = option(
        None, "weights of the frozen controller, given like --policy of a replay", path="input", names=SONIC_MODELS
    )
    hands: str = option("dex3", "dex3, inspire, wuji or a YAML file", path="file")
    collision: str = option(
        "hull", "collision shape of the object: its convex hull, or convex parts", choices=COLLISIONS
    )
    orientation: bool = option(False, "let the policy control the wrist's orientation too")
    task: str = option(TASKS[0], "the environment", choices=TASKS)


class TrainSettings(OutputSettings, TaskSettings):
    object: str | None = option(None, "mesh or URDF to use instead of the default can", path="file")
    seed: int = option(0, "random seed of the networks and the training episodes", least=0, most=999_999)
    num_envs: int = option(32, "number of parallel environments", least=2, most=16_384)
    iterations: int = option(300, "total number of PPO updates, including those before a resume", least=1)
    minutes: float | None = option(None, "stop after the first update that ends past this wall time", above=0)
    save_interval: int = option(25, "updates between checkpoints", least=1)
    threads: int | None = option(None, "threads for physics (default: all cores)", least=1)
    eval_episodes: int = option(
        20, "number of test episodes on unseen seeds, before and after training", least=1, most=1000
    )
    resume: bool = option(False, "continue from the newest checkpoint in --out")
    smoke: bool = option(False, "run the scripted reach, close and lift, with no learning")
    no_live: bool = option(False, "do not write live.json for `reenact view`")


class BaselineSettings(OutputSettings, TaskSettings):
    policy: str = option("scripted", "scripted, an ONNX file from `reenact train`, or coordex", path="file")
    clips: str | None = option(
        None, "clips, meshes or URDFs whose objects to try, separated by commas", path="any", many=True
    )
    clip_keys: str | None = option(
        None, "a YAML file that maps reenact's array names to those in the clips", path="input"
    )
    quat_order: str | None = option(None, "quaternion order of the clips (default: wxyz)", choices=("wxyz", "xyzw"))
    checkpoints: str | None = option(None, "for coordex: the ckpts folder of its repository", path="input")
    episodes: int = option(10, "number of episodes per object", least=1, most=1000)
    seed: int = option(0, "random seed of the first episode", least=0)
    size: str | None = option(None, "video size, WIDTHxHEIGHT")
    fps: float | None = option(None, "frames per second of the videos", above=0)
    no_video: bool = option(False, "record the traces but render no videos")
