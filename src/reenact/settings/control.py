"""Settings of the controller and of physics."""

from dataclasses import dataclass

from reenact.settings.option import Options, option


@dataclass(frozen=True, kw_only=True)
class ControlSettings(Options):
    controller: str = option(
        "auto", "auto, tracker, decoupled, kinematic, your own class as my_package:Class, or node (your own ROS node)"
    )
    policy: str | None = option(None, "an ONNX policy in place of the controller's own")
    scene: str | None = option(None, "a built-in scene, or a YAML file (default: the episode's, else the robot's)")
