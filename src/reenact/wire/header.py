"""The JSON on `/sim/scene`: all that is needed to interpret, render and reproduce the states that follow."""

import platform
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

import reenact
from reenact.data import DEFAULT_RATES, PLANNER, ControllerInfo, Layout, Rates, State
from reenact.errors import InputError
from reenact.robots.specs import layout_of
from reenact.scenes import Scene
from reenact.scenes.perturbation import Perturbation
from reenact.wire.format_1 import moves_in
from reenact.wire.text import decode_json

FORMAT = 2
_NEXT_BUDGET = {"off": "quick", "quick": "thorough"}
_REFINABLE = ("pd", "decoupled", "sonic", "twist2", "tracker", PLANNER)


@dataclass(frozen=True, kw_only=True)
class Header:
    format: int = FORMAT
    source: str = "sim"
    """`sim`, `hardware` or `imported`. Only `sim` can be verified."""
    episode: int
    task: str = ""
    robot: str
    controller: ControllerInfo
    layout: Layout
    scene: Scene
    wrists: dict[str, str] = field(default_factory=dict)
    """In a run of a hand clip, the root link of each hand that it moves, by side."""
    rates: Rates = DEFAULT_RATES
    initial_state: tuple[float, ...] = ()
    """MuJoCo's mjSTATE_INTEGRATION."""
    perturbation: Perturbation | None = None
    ratings_digest: str | None = None
    """The digest of the robot's soft limits and rated speeds, which the scene lacks. None in older traces."""
    moves: tuple[str, ...] | None = None
    """What reenact moved from where the scene's file has it: `mount`, `reach` or `table`."""
    versions: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    """SHA-256 of every file that the run read."""
    settings: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def own_file(self) -> str | None:
        """The episode's file in a folder of motions; None for a single file, a sample or a LeRobot dataset."""
        files, dataset = dataset_files(self.inputs), str(self.settings.get("dataset"))
        if not files or "meta/info.json" in files or dataset.startswith("sample:") or Path(dataset).name in files:
            return None
        return files[0]

    @property
    def grasp_remedy(self) -> str:
        """The hint for a failed grasp: the next budget of --refine, if the controller supports one."""
        budget = _NEXT_BUDGET.get(self.settings.get("refine", "off"))
        return f" (try --refine {budget})" if budget and self.controller.name in _REFINABLE else ""

    def physics_model(self, folders: Sequence[Path] = ()) -> mujoco.MjModel:
        """Compile the scene as it was simulated, with any perturbation."""
        model = self.scene.physics_model(folders)
        if self.perturbation:
            self.perturbation.change(model)
        return model

    def sensed(self, state: State) -> State:
        return self.perturbation.sensed(state) if self.perturbation else state

    def first_state(self) -> State | None:
        """Return the state at tick 0, or None for a recording that has no initial state."""
        layout, values = self.layout, np.array(self.initial_state[1:])  # MuJoCo's state vector begins with the time.
        qpos, qvel = values[: layout.nq], values[layout.nq :][: layout.nv]
        return State(self.episode, 0, 0, 0.0, qpos, qvel, layout, self.rates) if len(qpos) == layout.nq else None


def build_header(scene: Scene, model: mujoco.MjModel, controller: ControllerInfo, **fields: Any) -> Header:
    """Return an episode's header. `model` is the compiled `scene`, which gives the rates unless `fields` does."""
    versions = {"reenact": reenact.__version__, "mujoco": mujoco.__version__, "machine": platform.machine()}
    rates = fields.pop("rates", None) or Rates(round(1 / model.opt.timestep))
    # `steps_per_tick` assumes the default rates. At other rates, use the longest tick that is no longer and divides a
    # frame.
    longest = max(1, controller.steps_per_tick * rates.physics_hz // DEFAULT_RATES.physics_hz)
    if rates != DEFAULT_RATES:
        steps = max(each for each in range(1, longest + 1) if not rates.steps_per_frame % each)
        controller = replace(controller, steps_per_tick=steps)
    layout = layout_of(model, scene.base)
    return Header(scene=scene, layout=layout, rates=rates, controller=controller, versions=versions, **fields)


@dataclass(frozen=True)
class _Version:
    format: int


def decode_header(data: bytes) -> Header:
    if (version := decode_json(data, _Version).format) > FORMAT:
        raise InputError(f"The trace has format {version}, and this reenact reads up to {FORMAT}. Upgrade reenact.")
    header = decode_json(data, Header)
    return replace(header, moves=moves_in(header.notes)) if header.moves is None else header


def dataset_files(inputs: Iterable[str]) -> list[str]:
    """Return the dataset files among the `inputs` of a header or a report."""
    return [name.removeprefix("dataset/") for name in inputs if name.startswith("dataset/")]
