"""The audit against lerobot-doctor, on a real dataset with faults put into eight of its episodes.

Usage: check_audit.py PATH/TO/lerobot-doctor
"""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import run, show

SAMPLE = Path(os.environ.get("REENACT_SAMPLES", "")) / "arms/so101_bimanual_degrees"
FAULTS = {2: "zero", 5: "late", 11: "nan", 17: "stuck", 22: "no grasp", 27: "still", 33: "glitch", 40: "held"}
# As recorded, two episodes ran into the time limit, and in one an elbow sticks while it is commanded 50° away.
RECORDED = {9, 14, 19}


def spoil(fault: str, state: np.ndarray, action: np.ndarray) -> None:
    middle = len(state) // 3
    match fault:
        case "zero":
            action[:] = 0
        case "late":
            action[15:] = action[:-15].copy()
        case "nan":
            action[middle : middle + 3] = np.nan
        case "stuck":
            state[:, 7] = state[0, 7]
        case "no grasp":
            state[:, 5], action[:, 5] = state[0, 5], action[0, 5]
        case "still":
            state[30:], action[30:] = state[30], action[30]
        case "glitch":
            action[middle, 1] += 180
        case "held":
            action[middle:] = action[middle]


def spoiled(folder: Path) -> Path:
    shutil.copytree(SAMPLE, folder, copy_function=shutil.copyfile)
    for file in folder.glob("data/*/*.parquet"):
        table = pq.read_table(file)
        columns = {key: np.array(table[key].to_pylist(), np.float32) for key in ("observation.state", "action")}
        for episode, fault in FAULTS.items():
            if len(rows := np.flatnonzero(table["episode_index"].to_numpy() == episode)):
                spoil(fault, *(each[rows[0] : rows[-1] + 1] for each in columns.values()))
        for key, values in columns.items():
            table = table.set_column(table.column_names.index(key), key, pa.array(values.tolist(), table[key].type))
        pq.write_table(table, file)
    return folder


def by_the_audit(dataset: Path) -> set[int]:
    run("audit", dataset, "--out", out := dataset.with_name("audit"))
    with (out / "audit.csv").open(encoding="utf-8-sig") as file:
        return {int(row["episode"]) for row in csv.DictReader(file) if row["verdict"] != "pass"}


def by_the_doctor(dataset: Path) -> set[int]:
    """Every episode that one of its warnings or failures names, but for those about the sample's absent videos."""
    checks = json.loads(subprocess.run([sys.argv[1], "check", dataset, "--json"], capture_output=True).stdout)["checks"]
    texts = [each["message"] for check in checks for each in check["messages"] if each["severity"] != "PASS"]
    lists = re.findall(
        r"(?i)episode (\d+)|\[([\d, ]+)\]$", "\n".join(t for t in texts if "video" not in t.lower()), re.M
    )
    return {int(number) for pair in lists for number in re.findall(r"\d+", " ".join(pair))}


if __name__ == "__main__":
    if len(sys.argv) != 2 or not SAMPLE.is_dir():
        sys.exit(f"{__doc__}REENACT_SAMPLES must name the folder of sample recordings.")
    with tempfile.TemporaryDirectory() as scratch:
        data, faulty = spoiled(Path(scratch, "dataset")), FAULTS.keys() | RECORDED
        for name, flag in (("the audit", by_the_audit), ("lerobot-doctor", by_the_doctor)):
            began, flagged = time.perf_counter(), flag(data)
            figure = f"finds {len(flagged & faulty)} of {len(faulty)}, with {len(flagged - faulty)} false alarms"
            missed = ", ".join(FAULTS.get(each, str(each)) for each in sorted(faulty - flagged)) or "none"
            show(name, f"{figure}, in {time.perf_counter() - began:.1f} s; missed: {missed}")
