"""Folders of small arm motions, one episode a file."""

import numpy as np


def write_motions(folder, count, frames=50):
    folder.mkdir(parents=True)
    for number in range(count):
        angle = (0.2 + number / 100) * np.sin(np.arange(frames) / 10)
        columns = np.c_[np.arange(frames) / 50, angle, -angle]
        header = "time,left_elbow_joint,right_elbow_joint"
        np.savetxt(folder / f"{number:04}.csv", columns, "%.6f", ",", header=header, comments="")
    return folder
