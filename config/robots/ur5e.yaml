# The Universal Robots UR5e with a Robotiq 2F-85.
model: menagerie:universal_robots_ur5e
gripper: {model: "menagerie:robotiq_2f85", at: attachment_site}
scene: bench
aliases: {robotiq_85_left_knuckle_joint: gripper_left_driver_joint, finger_joint: gripper_left_driver_joint}
arms:
  arm: {tool_rotation: [0.70710678, 0, 0, 0.70710678]}
gripper_width_m: 0.085
cameras: # nominal, and no calibration of a real camera
  wrist_cam: {body: gripper_base, position: [0.075, 0, 0.025], quaternion: [0.688, -0.162, -0.162, 0.688], fovy_deg: 70}
