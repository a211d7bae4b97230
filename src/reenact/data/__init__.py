"""What the stages hand to each other. Metres, radians, Z up; a pose is (x, y, z, qw, qx, qy, qz)."""

from reenact.data.column_unit import ColumnUnit
from reenact.data.command import PLANNER, Action, Actuation, Command, ControllerInfo, GiveUp, Teleport
from reenact.data.episode import Episode
from reenact.data.finding import Finding, FindingKind, Where
from reenact.data.ik import Contact, IkResult
from reenact.data.layout import FreeBody, Layout, ObjectJoint
from reenact.data.outcome import Failure, FailureKind, Outcome
from reenact.data.parts import SIMPLES_MODEL, HandMotion, Origin, Placement, SceneChoice, Tokens, ToolPaths, VideoClip
from reenact.data.reference import Reference, judged_joints
from reenact.data.series import map_series, series_of
from reenact.data.skeleton import Skeleton
from reenact.data.state import State
from reenact.data.training import TrainingRows
from reenact.data.units import CONTROL_HZ, DEFAULT_RATES, GRAVITY, Array, Rates
