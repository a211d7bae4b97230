"""Run a controller object of your own, and compare two settings of it."""

import numpy as np

import reenact


class Servos:
    """Holds every joint on the reference. It does not balance."""

    def __init__(self, kp: float) -> None:
        self.kp = kp

    def reset(self, reference: reenact.Reference, state: reenact.State) -> None:
        self.wanted = reference.joint_pos

    def step(self, state: reenact.State) -> reenact.Command:
        kp = np.full(len(state.joint_pos), self.kp)
        return reenact.Command(position=self.wanted[state.frame], kp=kp, kd=kp / 40)


for kp in (50, 400):
    [folder] = reenact.replay("sample:box_lift", controller=Servos(kp), duration=3)
    print(f"kp {kp}: {reenact.Trace(folder).outcome.headline}")
