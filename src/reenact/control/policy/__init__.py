"""A learned policy as data: a `PolicySpec` says what it observes and drives, and a `Policy` runs it for N robots."""

from reenact.control.policy.policy import Policy
from reenact.control.policy.spec import Block, JointSpec, PolicySpec, TermSpec
