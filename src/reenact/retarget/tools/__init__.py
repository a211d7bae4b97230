"""Retargeting the paths of two hand-held tools by IK. docs/handumi.md describes it."""
