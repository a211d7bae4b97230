"""From the file or folder that a lab exported to its `PolicySpec`. docs/guides/policies.md describes the formats."""

import re
from pathlib import Path

from reenact.assets import resolve
from reenact.config import read_yaml
from reenact.control.policy.formats.beyondmimic import read_beyondmimic
from reenact.control.policy.formats.declared import read_declared
from reenact.control.policy.formats.holosoma import read_holosoma
from reenact.control.policy.formats.unitree import DEPLOY, read_deploy
from reenact.control.policy.formats.wbc_mjlab import WBC_CONFIG, WBC_KEY, read_wbc_mjlab
from reenact.control.policy.network import open_network
from reenact.control.policy.policy import Policy
from reenact.control.policy.spec import PolicySpec
from reenact.control.policy.torchscript import refuse_torchscript
from reenact.data.onnx_metadata import HolosomaMetadata
from reenact.errors import InputError, WrongControllerError
from reenact.paths import config_dir
from reenact.robots import Robot

# Where a folder's network may be. The first pattern that matches decides.
_NETWORKS = (
    "exported/policy.onnx",
    "params/policy.onnx",
    "policy.onnx",
    "exported/*.onnx",
    "params/*.onnx",
    "*.onnx",
    "*/exported/*.onnx",
)
_TWIST2_INPUTS = 1432


def load_spec(path: Path, robot: Robot) -> PolicySpec:
    """Read the spec of a network, a folder that holds one, a deploy.yaml, wbc-mjlab's config.yaml or a spec YAML."""
    if not path.exists():
        raise InputError(f"The policy {path} does not exist. Check the path.")
    if path.suffix.lower() in (".yaml", ".yml") and path.is_file():
        content = read_yaml(path)
        if isinstance(content, dict) and "joint_ids_map" in content:
            return read_deploy(path, robot, _network_in(path.parent))
        if isinstance(content, dict) and WBC_KEY in content:
            return read_wbc_mjlab(path, _network_in(path.parent))
        return read_declared(path, robot)
    network = _network_in(path) if path.is_dir() else path
    refuse_torchscript(network)
    beside = network.with_suffix(".yaml")
    # A YAML file with the network's name may hold unrelated settings, so look for the `observation` key.
    if network.suffix != ".pt" and not _has_key(beside, "observation"):
        session = open_network(network)
        try:
            metadata = session.get_modelmeta().custom_metadata_map
            shapes = {each.name: each.shape for each in session.get_inputs()}
        except UnicodeDecodeError as error:
            raise InputError(f"{network} is damaged: its names or metadata are not text. Copy it again.") from error
        inputs = next((shape[-1] for name, shape in shapes.items() if shape and name != "time_step"), None)
        config = network.with_name(WBC_CONFIG)
        if _has_key(config, WBC_KEY) or (config.is_file() and "wbc_command_dim" in metadata):
            return read_wbc_mjlab(config, network)
        if "wbc_command_dim" in metadata:
            raise InputError(
                f"{network} is an export of wbc-mjlab, and lacks its gains. Copy its {WBC_CONFIG} beside it."
            )
        # Unitree's program feeds no `time_step`, so a deploy.yaml beside such a network is for some other program.
        has_clip = "observation_names" in metadata and "time_step" in shapes
        if not has_clip and (deploy := _deploy_file_of(network)):
            return read_deploy(deploy, robot, network)
        if HolosomaMetadata.KEY in metadata:
            return read_holosoma(network, metadata, inputs, robot)
        if "observation_names" in metadata:
            return read_beyondmimic(network, metadata, robot)
        if inputs == _TWIST2_INPUTS and not beside.is_file():
            raise WrongControllerError(
                f"{network} does not say what it observes.",
                "It has TWIST2's size: add --controller twist2.",
                f"It has TWIST2's size: copy {config_dir() / 'policies/twist2.yaml'} to {beside}.",
            )
    if beside.is_file():
        return read_declared(beside, robot, network)
    raise InputError(
        f"{network} does not say what its policy observes: it has no metadata that reenact knows, and no "
        f"params/{DEPLOY}. Describe it in {beside}, as docs/guides/policies.md shows."
    )


def walking_policy(
    name: str | None, robot: Robot, count: int = 1, layout: Path | None = None, *, lingers: bool = True
) -> Policy:
    """Load the walking policy `name`, or the robot's default. `layout` is an optional spec YAML for it."""
    path = resolve(name) if name else robot.policy("decoupled")
    policy = Policy(
        read_declared(layout, robot, path) if layout else load_spec(path, robot), robot, count, lingers=lingers
    )
    if policy.tracks:
        raise InputError(
            f"{path} tracks a motion, and is not a walking policy. To use it: reenact replay MOTION --policy {path}"
        )
    return policy


def _has_key(path: Path, key: str) -> bool:
    return path.is_file() and bool(re.search(rf"(?m)^\W*{key}\W*:".encode(), path.read_bytes()))


def _network_in(folder: Path) -> Path:
    top = folder.resolve().parent if folder.resolve().name == "params" else folder
    found = next(filter(None, (sorted(top.glob(pattern)) for pattern in _NETWORKS)), [])
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"{folder} holds several policies. Name one of: {', '.join(map(str, found))}.")
    raise InputError(f"{top} holds no policy: neither exported/policy.onnx nor another ONNX file. Check the path.")


def _deploy_file_of(network: Path) -> Path | None:
    folder = network.absolute().parent
    places = [folder.parent / "params" / DEPLOY] * (folder.name == "exported")
    return next(filter(Path.is_file, [*places, folder / "params" / DEPLOY, folder / DEPLOY]), None)
