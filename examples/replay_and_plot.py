"""Replay a motion in physics, and plot one joint against the demonstration."""

from matplotlib.figure import Figure

import reenact

[folder] = reenact.replay("sample:dance", controller="tracker", duration=10)
trace = reenact.Trace(folder)
run, reference = trace.arrays(), trace.reference()
knee = run.joint_names.index("left_knee_joint")

figure = Figure((8, 3), layout="constrained")
axes = figure.subplots()
axes.plot(run.time, reference.joint_pos[: len(run.time), knee], label="demonstration")
axes.plot(run.time, run.joint_pos[:, knee], label="physics")
axes.set(xlabel="time, s", ylabel="left knee, rad")
axes.legend()
figure.savefig(folder / "knee.png")
print(trace.contents.outcome.headline, folder / "knee.png", sep="\n")
