"""Checking an episode's actions and videos as it is loaded, so that every verdict includes their faults."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from reenact.checks.training import FEWEST_ROWS, Peers, check_training_rows
from reenact.data import Episode, Finding, FindingKind, TrainingRows
from reenact.datasets import Dataset
from reenact.datasets.dataset import HasTrainingRows
from reenact.datasets.video_coverage import video_findings
from reenact.errors import InputError
from reenact.plugins import has_hook

BLOCK_EPISODES = 40
_MOST_PEER_ROWS = 500_000


class DataChecks:
    """An episode's peers are its block of consecutive episodes, so its findings do not depend on which are played."""

    def __init__(self, dataset: Dataset, played: Sequence[int]) -> None:
        self._dataset, self._played = dataset, played
        self._latest: tuple[object, Peers | None] = None, None

    def checked(self, episode: Episode) -> Episode:
        found: dict[str, list[Finding]] = {}
        if has_hook(self._dataset, HasTrainingRows):
            found |= self._check_rows(self._dataset, episode)
        if episode.origin.videos or episode.origin.missing_videos:
            found[FindingKind.VIDEO] = video_findings(episode)
        findings = tuple(finding for each in found.values() for finding in each)
        return replace(episode, data_findings=findings or None, data_checks=tuple(map(str, found)))

    def _check_rows(self, dataset: HasTrainingRows, episode: Episode) -> dict[str, list[Finding]]:
        try:
            whole = dataset.training_rows(episode.index, every_feature=True)
        except InputError as error:  # The state was read, so this is about the action.
            ranges, text = ((0.0, float(episode.time[-1])),), str(error).rstrip(".")
            unread = Finding(
                kind=FindingKind.NON_FINITE,
                subject="action",
                value=None,
                unit="",
                worst_time=0,
                ranges=ranges,
                text=text,
            )
            return {FindingKind.NON_FINITE: [unread]}
        if whole is None:
            return {}
        rows = whole.between(episode.origin.start, episode.origin.start + episode.time[-1])
        return check_training_rows(whole, rows, self._peers(dataset, episode, whole))

    def _peers(self, dataset: HasTrainingRows, episode: Episode, own: TrainingRows) -> Peers | None:
        # For a dataset on the Hub, download only the episodes that the run plays.
        is_on_hub = episode.origin.dataset.startswith("hf://")
        known = sorted({episode.index, *self._played}) if is_on_hub else list(self._dataset.episodes)
        blocks = max(1, round(len(known) / BLOCK_EPISODES))
        number = known.index(episode.index) * blocks // len(known)
        if self._latest[0] != (key := (known[0], number, _columns(own))):
            peers, rows = [], 0
            for index in (index for place, index in enumerate(known) if place * blocks // len(known) == number):
                with contextlib.suppress(InputError):  # That episode is refused when it is played.
                    each = dataset.training_rows(index, every_feature=False) if rows < _MOST_PEER_ROWS else None
                    if each and _columns(each) == _columns(own) and len(each.time) >= FEWEST_ROWS:
                        peers.append(each)
                        rows += len(each.time)
            self._latest = key, Peers(peers) if peers else None
        return self._latest[1]


def _columns(rows: TrainingRows) -> tuple[tuple[str, ...], ...]:
    return tuple(rows.state), tuple(rows.action)
