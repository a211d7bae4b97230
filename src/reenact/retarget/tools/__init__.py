"""Retargeting the paths of tools by IK. docs/handumi.md describes it."""
