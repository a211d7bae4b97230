# The Robot Studio's SO-100. The aliases put LeRobot's joints where the SO-101's model has them.
model: menagerie:trs_so_arm100
scene: bench
floor_tolerance_m: 0.05 # the joints are calibrated by eye, so a gripper that rests on the table seems to be in it
max_speed: 7 # rad/s; its servos themselves reach a little over 6
# The SO-101's real travel, about these zeros.
limits:
  Rotation: [-2.1, 2.1]
  Pitch: [-3.46, 0.32]
  Elbow: [-0.18, 3.32]
  Wrist_Pitch: [-1.85, 1.85]
  Wrist_Roll: [-3.15, 3.15]
# It parks folded.
may_touch:
  - [Rotation_Pitch, Lower_Arm]
  - [Rotation_Pitch, Wrist_Pitch_Roll]
  - [Rotation_Pitch, Fixed_Jaw]
  - [Rotation_Pitch, Moving_Jaw]
  - [Upper_Arm, Wrist_Pitch_Roll]
  - [Upper_Arm, Base]
aliases:
  shoulder_pan: {joint: Rotation, sign: -1}
  shoulder_lift: {joint: Pitch, offset_deg: -90}
  elbow_flex: {joint: Elbow, offset_deg: 90}
  wrist_flex: Wrist_Pitch
arms:
  arm: {tool: Fixed_Jaw, tool_offset: [0, -0.1, 0], tool_rotation: [0.70710678, 0.70710678, 0, 0]}
cameras: # nominal, and no calibration of a real camera
  wrist_cam: {body: Fixed_Jaw, position: [0, -0.015, -0.06], quaternion: [0.855, 0.518, 0, 0], fovy_deg: 70}
