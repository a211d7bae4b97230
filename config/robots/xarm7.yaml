# The UFACTORY xArm 7 with its own gripper.
model: menagerie:ufactory_xarm7
scene: bench
aliases: {drive_joint: left_driver_joint}
arms:
  arm: {tool_rotation: [0.70710678, 0, 0, 0.70710678]}
gripper_width_m: 0.086
