"""What a controller tells physics: once about itself, then at every tick."""

from dataclasses import dataclass, field

from reenact.data.units import DEFAULT_RATES, Array


@dataclass(frozen=True, slots=True, kw_only=True)
class Command:
    """Per joint, (J,) each: effort = kp (position - q) + kd (velocity - q̇) + torque, within the effort limit."""

    position: Array
    kp: Array
    kd: Array
    velocity: Array | None = None
    """None is zero."""
    torque: Array | None = None
    """None is zero."""
    signals: dict[str, Array] = field(default_factory=dict)
    """Flat arrays to record beside the command. Physics ignores them."""


@dataclass(frozen=True, slots=True)
class Teleport:
    """In place of a command: the whole scene's next qpos and qvel, with no physics."""

    qpos: Array
    qvel: Array


@dataclass(frozen=True, slots=True)
class GiveUp:
    """In place of a command: the controller cannot go on, and the episode fails for this reason."""

    reason: str


type Action = Command | Teleport | GiveUp


@dataclass(frozen=True, kw_only=True)
class Actuation:
    """The motors that a policy was trained on, by joint name. Joints not named keep the model's values."""

    effort_limit: dict[str, float] = field(default_factory=dict)
    """It can only lower the model's limit, or give a limit to a joint that has none."""
    armature: dict[str, float] = field(default_factory=dict)


PLANNER = "planner"
"""The name of the controller whose commands come from the model alone."""


@dataclass(frozen=True, kw_only=True)
class ControllerInfo:
    name: str
    actuation: Actuation = field(default_factory=Actuation)
    tracked: tuple[str, ...] | None = None
    """The joints that it tries to keep on the reference; None for all."""
    steps_per_tick: int = DEFAULT_RATES.steps_per_frame
    """Of 5 ms each. A trace's header has them in the steps of its own physics."""
    weights: dict[str, str] = field(default_factory=dict)
    """SHA-256 of each policy file, by its name."""
    stand_in_for: str | None = None
    """The controller that `auto` would have taken had it been available. A failure is then inconclusive."""
    wall_clock: bool = False
    """Whether its commands depend on real time, so that two runs differ."""
    needs_odometry: tuple[str, ...] = ()
    """What it observes of the base's place or speed over the ground, which a real robot does not report."""
    token_model: str | None = None
    """The SONIC model whose tokens its commands carry. Each model has a token space of its own."""
    refined: str | None = None
    """The budget with which its commands were chosen by looking ahead, which no real robot can do."""
    played_plainly: bool = False
    """Whether that search found nothing better, so that the commands are the controller's own."""
    starts_moving: bool = False
    """Whether the run starts with the reference's velocity, and not at rest."""
    notes: tuple[str, ...] = ()
