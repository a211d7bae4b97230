"""Retargeting the paths of tools by IK. docs/guides/handumi.md describes it."""
