# The UFACTORY xArm 7 with its own gripper.
model: menagerie:ufactory_xarm7
scene: bench
aliases: {drive_joint: left_driver_joint}
arms:
  arm: {tool_rotation: [0.70710678, 0, 0, 0.70710678]}
gripper_width_m: 0.086
cameras: # nominal, and no calibration of a real camera
  wrist_cam: {body: xarm_gripper_base_link, position: [-0.075, 0, 0.042], quaternion: [0.69, -0.154, 0.154, -0.69], fovy_deg: 70}
