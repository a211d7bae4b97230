"""Which episodes of a dataset are good on which robots, and why the others are not."""

from reenact.pipeline.analysis.audit.job import audit

__all__ = ["audit"]
