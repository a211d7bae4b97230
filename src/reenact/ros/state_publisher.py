"""The topics that show a simulation to RViz and other tools."""

from pathlib import Path
from typing import Any

import mujoco

from reenact.data import State
from reenact.ros.node import Node
from reenact.scenes.urdf import scene_urdf
from reenact.wire import topics
from reenact.wire.header import Header
from reenact.wire.poses import PoseMessages, encode_clock, poses_due
from reenact.wire.text import encode_string


class StatePublisher:
    """Publishes the clock, joint states and transforms, skipping messages that have no subscriber."""

    def __init__(self, node: Node[Any]) -> None:
        self._prefix = node.settings.frame_prefix
        self._clock, self._description = node.publisher(topics.CLOCK), node.publisher(topics.ROBOT_DESCRIPTION)
        self._joint_states, self._tf = node.publisher(topics.JOINT_STATES), node.publisher(topics.TF)

    def show_scene(self, header: Header, model: mujoco.MjModel, assets: Path) -> None:
        self._poses = PoseMessages(model, header.layout, self._prefix)
        self._description.send(encode_string(scene_urdf(header.scene, model, assets)))

    def show(self, state: State) -> None:
        if self._clock.has_subscribers:
            self._clock.send(encode_clock(state.time))
        if poses_due(state) and (self._tf.has_subscribers or self._joint_states.has_subscribers):
            [(joint_states, tf)] = self._poses.encode([state])
            self._joint_states.send(joint_states)
            self._tf.send(tf)
