"""Writes the trace, and tells physics how much of it has been flushed."""

import itertools
from pathlib import Path

from reenact.data import Outcome, Reference
from reenact.errors import ReenactError
from reenact.pipeline.output import output_folder
from reenact.pipeline.replay.ik_files import require_reachable, write_ik_files
from reenact.pipeline.replay.real_gap import write_gap_plot
from reenact.pipeline.replay.supports_file import write_supports
from reenact.pipeline.run_file import write_run_file
from reenact.progress import say
from reenact.ros.bundles import BundleSubscription
from reenact.ros.node import Node
from reenact.settings import ReplayGraphSettings, ReplaySettings
from reenact.trace import Recorder, episode_folder, summarise
from reenact.wire import topics
from reenact.wire.exchange import decode_state, decode_ticks
from reenact.wire.header import Header, decode_header
from reenact.wire.text import decode_json, encode_json
from reenact.wire.topics import Playlist, RecorderStatus


class RecorderNode:
    def __init__(self, node: Node[ReplayGraphSettings]) -> None:
        self._node = node
        self._playlist = node.subscription(topics.PLAYLIST)
        self._references = BundleSubscription(node, topics.REFERENCE, Reference)
        self._scenes, self._results = node.subscription(topics.SCENE), node.subscription(topics.RESULT)
        self._ticks = node.subscription(topics.TICKS)
        self._status = node.publisher(topics.RECORDER_STATUS)

    def serve(self) -> None:
        episodes = decode_json(self._playlist.next(), Playlist).episodes
        run = output_folder(self._node.settings.out)
        for _ in episodes:
            reference, seconds = self._references.next()
            again = True
            while again:
                header = decode_header(self._scenes.next())
                write_run_file(run, "replay", ReplaySettings.picked_from(self._node.settings.values()))
                again = self._record(Recorder(run, header, reference, seconds), header, reference)
        if self._node.settings.render != "none":
            self._node.idle()
        require_reachable(episode_folder(run, each) for each in episodes if self._node.settings.retarget.strict_ik)

    def _record(self, recorder: Recorder, header: Header, reference: Reference) -> bool:
        """Record one attempt at an episode, and return True if it was reset."""
        try:
            with recorder:
                outcome = self._follow(recorder, header)
                recorder.close(outcome)
        except KeyboardInterrupt:
            if recorder.folder.exists():
                say(summarise(recorder.folder))
            raise
        folder = recorder.folder if outcome.complete else _set_aside(recorder.folder)
        if outcome.complete:
            write_ik_files(folder, reference, self._node.settings.data.dataset)
            write_gap_plot(folder, reference)
            write_supports(folder, reference)
        if self._node.settings.render == "none" or not outcome.complete:
            print(summarise(folder))
        status = RecorderStatus(header.episode, recorder.flushed, closed=True, again=not outcome.complete)
        self._status.send(encode_json(status))
        return status.again

    def _follow(self, recorder: Recorder, header: Header) -> Outcome:
        outcome, told = None, -1
        while outcome is None or recorder.states < outcome.ticks:
            if recorder.flushed != told:
                told = recorder.flushed
                self._status.send(encode_json(RecorderStatus(header.episode, told)))
            self._ticks.wait(self._results)
            for command, message in decode_ticks(batch) if (batch := self._ticks.take()) else ():
                state = decode_state(message, header.layout, header.rates)
                if state.tick != recorder.states:
                    raise ReenactError(f"The recorder got tick {state.tick} in place of {recorder.states}.")
                recorder.add(state, command)
            recorder.flush_if_stale()
            if result := self._results.take():
                outcome = decode_json(result, Outcome)
        return outcome


def _set_aside(folder: Path) -> Path:
    names = (folder.with_name(f"{folder.name}_reset_{number}") for number in itertools.count(1))
    return folder.rename(next(name for name in names if not name.exists()))


def serve(node: Node[ReplayGraphSettings]) -> None:
    RecorderNode(node).serve()
