"""Settings of the controller."""

from reenact.settings.option import Options, option
from reenact.settings.scope import Scope

CONTROLLER_NAMES = ("auto", "sonic", "twist2", "tracker", "decoupled", "planner", "pd", "kinematic", "external")
SONIC_MODELS = ("v1_1", "release", "low_latency")


class ControlSettings(Options):
    controller: str = option(
        "auto",
        f"{', '.join(CONTROLLER_NAMES)} (a program on Unitree's DDS topics), "
        "node (your own ROS node), or your own class as my_package:Class",
        plugin=True,
    )
    policy: str | None = option(
        None,
        "your policy: an ONNX file, a folder with deploy.yaml or config.yaml, or a spec YAML; "
        "for sonic, v1_1, release, low_latency or a folder",
        Scope.POLICY,
        path="input",
        names=SONIC_MODELS,
    )
    refine: str = option(
        "off",
        "follow the motion more closely, by trying the future before acting; for the planner, off means quick",
        choices=("off", "quick", "thorough"),
    )
    threads: int | None = option(
        None, "how many the search uses (default: one for each core)", Scope.REFINING, least=1, most=1024
    )
    sonic_mode: str | None = option(
        None, "what SONIC follows (default: by the episode)", Scope.SONIC, choices=("g1", "teleop", "smpl", "token")
    )
    device: str = option("cpu", "where SONIC's networks run", Scope.SONIC, choices=("cpu", "cuda"))
    external_domain: int = option(
        0, "the DDS domain of the external controller, on loopback", Scope.EXTERNAL, least=0, most=232
    )
    external_port: int = option(
        5556, "the loopback port on which it is sent the motion", Scope.EXTERNAL, least=1, most=65535
    )
