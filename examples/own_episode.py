"""Make an episode from arrays, and ask whether a standing G1 can do it."""

import numpy as np

import reenact

time = np.arange(121) / 30
elbow = 0.6 + 0.4 * np.sin(np.pi * time)
episode = reenact.Episode(time=time, joint_names=("right_elbow_joint",), joint_pos=elbow[:, None], task="wave")

[folder] = reenact.replay(episode, robot="g1")
outcome = reenact.Trace(folder).contents.outcome
print(outcome.verdict, *(finding.details for finding in outcome.findings), sep="\n")
