"""The retargeter's whole job, in the graph and in one process."""

from dataclasses import replace

from reenact.checks import check_recording
from reenact.data import PLANNER, Episode, Reference
from reenact.kinematics.arms import is_same_arm
from reenact.kinematics.collisions import notes_on_collisions
from reenact.retarget import retarget
from reenact.retarget.names import require_g1
from reenact.robots import Robot, load_robot
from reenact.settings import ControlSettings, StageSettings, absent_scopes
from reenact.settings.scope import Scope

_REHEARSING = ("auto", "pd", "decoupled", "sonic", "twist2", "tracker")


def make_reference(episode: Episode, robot: Robot, settings: StageSettings) -> Reference:
    """Retarget an episode, and attach the findings about its data, which later stages cannot see."""
    options, control = settings.retarget, settings.control
    if not options.envelope and (control.controller == "sonic" or control.sonic_mode):
        options = replace(options, envelope="sonic")
    if not settings.model.robot and not episode.origin.robot:
        require_g1(episode, robot)
    unchecked = replace(episode, data_findings=None, data_checks=())
    if _searches_grasps(episode, settings.control):
        from reenact.pipeline.replay.grasping import grasping_reference  # It imports the controllers.

        made = grasping_reference(unchecked, robot, options, settings)
    elif _is_transferred(episode, robot):
        from reenact.pipeline.replay.transfer import Transfer

        made = Transfer(unchecked, robot, settings).reference()
    else:
        made = retarget(unchecked, robot, options, settings.model.scene)
    absent = absent_scopes(
        {
            Scope.TOOL_PATHS: episode.tool_paths and not (episode.scene and episode.scene.robot),
            Scope.HAND_CLIPS: made.is_hand_clip,
            Scope.IK: made.ik,
        }
    )
    notes = (*robot.notes, *notes_on_collisions(robot), *made.notes, *settings.retarget.unused_notes(absent))
    findings = (*(made.data_findings or ()), *check_recording(episode), *(episode.data_findings or ()))
    return replace(made, notes=notes, data_findings=findings, data_checks=episode.data_checks)


def _searches_grasps(episode: Episode, control: ControlSettings) -> bool:
    is_asked = control.controller == PLANNER or (control.refine != "off" and control.controller in _REHEARSING)
    return bool(is_asked and episode.hand and episode.hand.object)


def _is_transferred(episode: Episode, robot: Robot) -> bool:
    """Return whether the episode is a simulated demonstration, or a recording of a different fixed-base arm."""
    if episode.scene and episode.scene.robot:
        return True
    if robot.floating or not episode.origin.robot or not episode.joint_names or "columns" in episode.inputs:
        return False
    if episode.origin.robot == robot.source or episode.tool_paths or episode.hand:
        return False
    source = load_robot(episode.origin.robot)
    return not source.floating and bool(source.arms and robot.arms) and not is_same_arm(source, robot)
