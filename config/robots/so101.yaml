# The Robot Studio's SO-101. Its joints have LeRobot's names and zeros.
model: menagerie:robotstudio_so101
scene: bench
floor_tolerance_m: 0.05 # the joints are calibrated by eye, so a gripper that rests on the table seems to be in it
max_speed: 7 # rad/s; its servos themselves reach a little over 6
# Real arms, once calibrated, travel a few degrees further than the model does.
limits:
  shoulder_pan: [-2.1, 2.1]
  shoulder_lift: [-1.89, 1.89]
  elbow_flex: [-1.75, 1.75]
  wrist_flex: [-1.85, 1.85]
  wrist_roll: [-3.15, 3.15]
# It parks folded, with the gripper on the shoulder and the forearm on the upper arm.
may_touch:
  - [shoulder, lower_arm]
  - [shoulder, wrist]
  - [shoulder, gripper]
  - [shoulder, moving_jaw_so101_v1]
  - [shoulder, camera_mount]
  - [upper_arm, wrist]
  - [upper_arm, camera_mount]
home: {wrist_flex: 1.0}
arms:
  arm: {tool_rotation: [0, 0.70710678, 0, 0.70710678]}
