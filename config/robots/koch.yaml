# Alexander Koch's low-cost follower arm. LeRobot's zeros are the middle of each joint's travel.
model: menagerie:low_cost_robot_arm
scene: bench
floor_tolerance_m: 0.05 # the joints are calibrated by eye, so a gripper that rests on the table seems to be in it
notes:
  - The Koch arm's joints are taken to turn as the SO-101's do. Compare it with the recording's video.
aliases:
  shoulder_pan: base_rotation
  shoulder_lift: {joint: pitch, sign: -1, offset_deg: -27.8}
  elbow_flex: {joint: elbow, offset_deg: -3.4}
  wrist_flex: {joint: wrist_pitch, sign: -1}
arms:
  arm: {tool: gripper_static_finger, tool_offset: [-0.06, 0, 0], tool_rotation: [0.5, -0.5, -0.5, 0.5]}
cameras: # nominal, and no calibration of a real camera
  wrist_cam: {body: gripper_static_finger, position: [0, 0, 0.05], quaternion: [-0.359, 0.609, 0.609, -0.359], fovy_deg: 70}
