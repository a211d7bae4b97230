# Two SO-101, side by side. No dataset says how far apart they stood.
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
copies:
  left: {position: [0, 0.2, 0]}
  right: {position: [0, -0.2, 0]}
home: {left_wrist_flex: 1.0, right_wrist_flex: 1.0}
arms:
  left: {tool_rotation: [0, 0.70710678, 0, 0.70710678]}
  right: {tool_rotation: [0, 0.70710678, 0, 0.70710678]}
