"""Settings of a run on a real robot, and of the simulated one that stands in for it."""

from reenact.settings.graph import GraphSettings
from reenact.settings.jobs import OutputSettings
from reenact.settings.option import listed, option
from reenact.settings.retarget import ORIENTATIONS

FAULTS = ("jam", "silence", "runaway", "overspeed")
G1_FAULTS = ("spin", "hot-casing", "hot-winding", "motor-fault", "built-in")
_RIG = "the lab's rig.yaml (default: config/rig.yaml)"


class HardwareSettings(GraphSettings, OutputSettings):
    trace: str = option(
        "", "the episode's rehearsal in physics: a trace or its episode folder", danger="chooses what a robot does"
    )
    robot: str | None = option(None, "the rehearsal's robot; needed only if its model is a xacro file", path="file")
    rig: str | None = option(None, _RIG, path="input", danger="chooses the hardware and its limits")
    orientation: str | None = option(
        None, "gripper recordings: confirm the --absolute-orientation of the rehearsal", choices=ORIENTATIONS
    )
    move: bool = option(False, "move the robot; without this, only the checks are printed", danger="moves a real robot")
    accept: str | None = option(
        None,
        "kinds of finding that you have reviewed and accept, such as drift,pose",
        many=True,
        danger="waives checks of a real robot",
    )

    @property
    def dds_network(self) -> str | None:
        return self.network if self.move else None

    @property
    def accepted(self) -> set[str]:
        return listed(self.accept)


class SimulatedRobotSettings(GraphSettings):
    robot: str = option("g1", "a built-in robot, or a YAML file", path="file")
    rig: str | None = option(None, _RIG, path="input", danger="chooses the hardware and its limits")
    fault: str | None = option(
        None, "fault to simulate; the last five apply only to a G1", choices=(*FAULTS, *G1_FAULTS)
    )
    mode_machine: int | None = option(
        None, "hardware variant that the simulated G1 reports (default: the model's)", least=0, most=255
    )
    pose: str | None = option(None, "joints that do not start at home, such as left_joint1=-1.2,left_joint2=1")
    fault_after: float = option(4.0, "seconds from the first command to the fault", least=0)
