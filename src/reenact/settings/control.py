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
        "policy to run: an ONNX file, a folder with deploy.yaml or config.yaml, or a spec YAML; "
        "for sonic, v1_1, release, low_latency or a folder",
        Scope.POLICY,
        path="input",
        names=SONIC_MODELS,
    )
    refine: str = option(
        "off",
        "search in simulation for commands that follow the demonstration better; the planner treats off as quick",
        choices=("off", "quick", "thorough"),
    )
    threads: int | None = option(
        None, "number of search threads (default: one per core)", Scope.REFINING, least=1, most=1024
    )
    sonic_mode: str | None = option(
        None,
        "SONIC's input mode (default: chosen from the episode)",
        Scope.SONIC,
        choices=("g1", "teleop", "smpl", "token"),
    )
    device: str = option("cpu", "device on which SONIC's networks run", Scope.SONIC, choices=("cpu", "cuda"))
    external_domain: int = option(
        0, "DDS domain of the external controller, on loopback", Scope.EXTERNAL, least=0, most=232
    )
    external_port: int = option(
        5556, "loopback ZMQ port that sends the motion to the external controller", Scope.EXTERNAL, least=1, most=65535
    )
