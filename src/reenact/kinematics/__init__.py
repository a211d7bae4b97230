"""Forward and inverse kinematics, shared by the stages."""
