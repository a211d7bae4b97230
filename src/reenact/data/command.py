"""What a controller tells physics: once about itself, then at every tick."""

from dataclasses import dataclass, field

from reenact.data.units import DEFAULT_RATES, Array


@dataclass(frozen=True, slots=True, kw_only=True)
class Command:
    """Servo targets for one tick: effort = kp (position - q) + kd (velocity - q̇) + torque, within the effort limit."""

    position: Array
    """(J,) target positions."""
    kp: Array
    """(J,) stiffness."""
    kd: Array
    """(J,) damping."""
    velocity: Array | None = None
    """(J,) target velocities. None means zero."""
    torque: Array | None = None
    """(J,) feed-forward efforts. None means zero."""
    signals: dict[str, Array] = field(default_factory=dict)
    """Flat arrays to record beside the command. Physics ignores them."""


@dataclass(frozen=True, slots=True)
class Teleport:
    """A controller's answer that sets the scene's next state directly, without physics."""

    qpos: Array
    """(nq,) the next positions."""
    qvel: Array
    """(nv,) the next velocities."""


@dataclass(frozen=True, slots=True)
class GiveUp:
    """A controller's answer that ends the episode as failed: `GiveUp(reason)`."""

    reason: str


type Action = Command | Teleport | GiveUp


@dataclass(frozen=True, kw_only=True)
class Actuation:
    """The motors that a policy was trained on, by joint name. Joints not named keep the model's values."""

    effort_limit: dict[str, float] = field(default_factory=dict)
    """Effort limits. Each can only lower the model's limit, or limit a joint that has none."""
    armature: dict[str, float] = field(default_factory=dict)
    """Motor inertias, in kg m²."""


PLANNER = "planner"
"""The name of the controller whose commands come from the model alone."""


@dataclass(frozen=True, kw_only=True)
class ControllerInfo:
    """A controller's description of itself, given as its attribute `info`."""

    name: str
    """The name under which reports list the controller."""
    actuation: Actuation = field(default_factory=Actuation)
    """The motors that the controller expects."""
    tracked: tuple[str, ...] | None = None
    """The joints for which the controller follows the reference; None for all."""
    steps_per_tick: int = DEFAULT_RATES.steps_per_frame
    """Physics steps of 5 ms per tick. A trace's header counts in its own physics steps instead."""
    weights: dict[str, str] = field(default_factory=dict)
    """SHA-256 of each policy file, by its name."""
    stand_in_for: str | None = None
    """The controller that `auto` would have chosen if it were available. A failure is then inconclusive."""
    wall_clock: bool = False
    """Whether its commands depend on real time, so that two runs differ."""
    needs_odometry: tuple[str, ...] = ()
    """The observation terms that need the base's world position or velocity, which a real robot does not report."""
    token_model: str | None = None
    """The SONIC model whose tokens its commands carry. Each model has a token space of its own."""
    refined: str | None = None
    """The search budget, if the commands were chosen by looking ahead, which no real robot can do."""
    played_plainly: bool = False
    """Whether that search found nothing better, so that the commands are the controller's own."""
    starts_moving: bool = False
    """Whether the run starts with the reference's velocity, and not at rest."""
    notes: tuple[str, ...] = ()
    """Sentences to print and to save in the report."""
