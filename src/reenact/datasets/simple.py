"""SIMPLE's whole-body recordings: LeRobot datasets whose action is a SONIC token and Dex3 finger targets."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from reenact.data import SIMPLES_MODEL, Episode, SceneChoice, Tokens
from reenact.datasets.dataset import Location
from reenact.datasets.lerobot.store import LeRobotStore
from reenact.errors import InputError
from reenact.robots.g1 import MUJOCO_ORDER
from reenact.settings import DatasetSettings

TOKEN = 64
STATE, ACTION, BASE, OBJECTS = "observation.state", "action", "observation.base_pose", "observation.object_poses"
# Index before middle on both hands. The models, and the left hand's motors, have middle first.
_PARTS = ("thumb_0", "thumb_1", "thumb_2", "index_0", "index_1", "middle_0", "middle_1")
FINGERS = tuple(f"{side}_hand_{part}_joint" for side in ("left", "right") for part in _PARTS)
_SCENES = {"g1_wholebody_xmove_bend_carry_box_sonic": "carry_box"}


class SimpleRecording:
    def __init__(self, location: Location, settings: DatasetSettings) -> None:
        self._store = LeRobotStore(location, settings)
        self._features = self._store.metadata.info.features
        self.episodes = self._store.episodes

    def read(self, index: int) -> Episode:
        optional = [column for column in (BASE, OBJECTS) if column in self._features]
        episode, columns = self._store.read(index, [STATE, ACTION, *optional])
        notes = list(episode.notes)
        names = self._store.names(STATE, columns[STATE], (*MUJOCO_ORDER, *FINGERS))
        joint_pos, action, tokens = columns[STATE].copy(), columns[ACTION], None
        if action.shape[1] in (TOKEN, TOKEN + len(FINGERS)):
            tokens = Tokens(action[:, :TOKEN], SIMPLES_MODEL)
            named = self._store.names(ACTION, action, ("",) * TOKEN + FINGERS[: action.shape[1] - TOKEN])
            for finger, targets in zip(named[TOKEN:], action.T[TOKEN:], strict=True):
                if finger in names:  # A row's action is where the next row should be.
                    joint_pos[1:, names.index(finger)] = targets[:-1]
            notes.append("The action is a SONIC token and finger targets; the recorded state gives the start.")
        else:
            notes.append(f"The action has {action.shape[1]} values, so it is not a SONIC token; following {STATE}.")

        config, scene, objects = self._environment(index, episode.source), None, {}
        if name := _SCENES.get(str(config.get("uid"))):
            scene = SceneChoice(name, _placements(config, episode.source))
            if OBJECTS in columns and columns[OBJECTS].shape[1] == 7:
                objects["box"] = columns[OBJECTS]
        else:
            notes.append(f"The recording's task {config.get('uid')!r} has no built-in scene; give one with --scene.")
        episode = replace(episode, joint_names=names, joint_pos=joint_pos, root_pose=columns.get(BASE), tokens=tokens)
        return replace(episode, objects=objects, scene=scene, hands="dex3", notes=tuple(notes))

    def describe(self) -> dict[str, Any]:
        return self._store.describe()

    def _environment(self, index: int, source: str) -> dict[str, Any]:
        config = self._store.metadata.raw_entries[index].get("environment_config")
        try:
            config = json.loads(config) if isinstance(config, str) else config
        except (ValueError, RecursionError):
            config = None
        if not isinstance(config, dict):
            raise InputError(f"{source} has no readable environment_config in meta/episodes.jsonl. Leave it out.")
        return config


def _placements(config: dict[str, Any], source: str) -> dict[str, dict[str, Any]]:
    """Return the poses and sizes of this episode's box and table, as the keys of a scene file."""
    drawn, placements = _below(config, "dr_state_dict"), dict[str, dict[str, Any]]()
    table, box = _below(drawn, "scene", "table"), _below(drawn, "spatial", "cube")
    try:
        for name, pose, whole in (("table", _below(table, "pose"), table), ("box", box, _below(drawn, "target"))):
            placements[name] = {key: pose[key] for key in ("position", "quaternion") if key in pose}
            if "size" in whole:
                placements[name]["size"] = (np.array(whole["size"], dtype=float) / 2).tolist()
    except (TypeError, ValueError) as error:
        raise InputError(f"{source}: a size in its environment_config is not three numbers.") from error
    return placements


def _below(tree: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree if isinstance(tree, dict) else {}
