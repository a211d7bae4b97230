"""Generating one episode: trying random moves of the objects until an attempt succeeds."""

import dataclasses
import time
from pathlib import Path
from typing import Any

import numpy as np

from reenact.control import Controller
from reenact.data import Reference
from reenact.errors import InputError, ReenactError
from reenact.geometry.poses import compose
from reenact.geometry.rotations import heading
from reenact.pipeline.replay.plan import Plan
from reenact.pipeline.replay.replayer import Replayer
from reenact.pipeline.replay.transfer import Transfer
from reenact.planning.picks.moves import drawn_moves
from reenact.planning.picks.search import PickSearch
from reenact.settings.batch import GenerateSettings
from reenact.sim import Simulation

MOST_ATTEMPTS = 50


class Generator:
    def __init__(self, plan: Plan, settings: GenerateSettings) -> None:
        self._settings, self._sources = settings, dict[int, tuple[Transfer, PickSearch]]()
        self._replayer = Replayer(dataclasses.replace(plan, settings=settings), command="generate")

    def source(self, index: int) -> tuple[Transfer, PickSearch]:
        """Return a demonstration's transfer and search, solved with the objects in their recorded positions."""
        if index not in self._sources:
            episode = self._replayer.plan.load(index)
            transfer = Transfer(episode, self._replayer.models.robot(episode), self._settings)
            if not transfer.errand.carries:
                remedy = (
                    "Only picks and placements are generated, so choose another --episode or dataset."
                    if transfer.errand.is_recorded
                    else "Give the scene with --scene, and put its object at the grasp with --place."
                )
                raise InputError(f"{episode.source}: no gripper carries an object of the scene. {remedy}")
            search, best, _ = transfer.solved()
            if not best.succeeds:
                problem = f"fails in physics even with its objects unmoved: {best.fault}"
                raise InputError(f"{episode.source} {problem}. Try --refine thorough.")
            self._sources[index] = transfer, search
        return self._sources[index]

    def episode(self, number: int, source: int) -> Path:
        (transfer, search), settings, began = self.source(source), self._settings, time.perf_counter()
        attempts = list[dict[str, Any]]()

        def start(reference: Reference) -> tuple[Simulation, Controller]:
            return self._replayer.start(dataclasses.replace(transfer.finished(reference, {}), episode=number))

        for attempt in range(MOST_ATTEMPTS):
            random = np.random.default_rng([settings.perturbing.seed, number, attempt])
            moves = drawn_moves(search.errand, search.follower.outlines, settings.spread_m, settings.spread_deg, random)
            best, count, is_plain = search.run(start, moves, transfer.tries, random)
            objects = {
                name: [
                    *compose(move, search.errand.objects[name][0])[:2].round(4).tolist(),
                    round(float(np.degrees(heading(move[3:]))), 1),
                ]
                for name, move in moves.items()
            }
            attempts.append(
                {"objects": objects, "success": best.succeeds, "without_search": is_plain, "rehearsals": count}
            )
            if best.succeeds:
                made = transfer.finished(best.reference, {"generate": {"source_episode": source, "attempts": attempts}})
                # The recording's videos show another motion.
                origin = dataclasses.replace(made.origin, videos={}, missing_videos={})
                made = dataclasses.replace(made, episode=number, origin=origin)
                return self._replayer.simulate(
                    made, {"retarget": time.perf_counter() - began}, *self._replayer.start(made)
                )
        raise ReenactError(f"{MOST_ATTEMPTS} attempts in a row failed. Lower --spread-m or --spread-deg.")
