# Copy to config/rig.yaml, which git ignores, or name your copy with --rig. docs/guides/hardware.md explains the keys.
# The figures are examples: take the limits from your robot's own data sheet.
deployment:
  lab: my_lab

hardware:
  piper:
    joint_states: /joint_states
    joint_names: {left_joint1: left_arm_joint1}
    arms:
      left:
        action: /left_arm_controller/follow_joint_trajectory
        gripper: {action: /left_gripper_controller/gripper_cmd, closed: 0, open: 0.035, max_effort: 5}
      right:
        action: /right_arm_controller/follow_joint_trajectory
        gripper: {action: /right_gripper_controller/gripper_cmd, closed: 0, open: 0.035, max_effort: 5}
    limits: {velocity: 1.5, acceleration: 15}
    max_following_error_rad: 0.2
    max_state_age_s: 0.06

  g1:
    domain: 0
    limits: {velocity: 20, acceleration: 1500}
    max_following_error_rad: 0.35
    max_state_age_s: 0.06
