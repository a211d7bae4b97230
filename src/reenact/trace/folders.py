"""The layout of a run folder."""

from pathlib import Path

from reenact.wire import topics

TRACE = "trace"
REPORT = "report.json"
ASSETS = "assets"
SET_ASIDE = "set_aside"

RECORDED = {
    topic.name: topic
    for topic in (
        topics.SCENE,
        topics.ROBOT_DESCRIPTION,
        topics.REFERENCE.header,
        topics.REFERENCE.chunk,
        topics.REFERENCE_BATCH,
        topics.REFERENCE_PATHS,
        topics.STATE,
        topics.COMMAND,
        topics.JOINT_STATES,
        topics.TF,
        topics.RESULT,
    )
}


def episode_folder(run: Path, episode: int) -> Path:
    return run / f"episode_{episode}"


def episode_number(folder: Path) -> int:
    return int(folder.name.removeprefix("episode_"))
