"""The checks behind the verdict. Each works on whole arrays. docs/reference/verdict.md gives their rules."""

from reenact.checks.recording import check_recording
from reenact.checks.run import Run
from reenact.checks.verdict import check_run
