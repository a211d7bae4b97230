# The G1 squeezes a light box between its hands, lifts it off a stand, carries it and sets it on a table.
task: carry the box to the table
scene: carry_box
objects:
  stand: {size: [0.2, 0.3, 0.01], position: [-0.78, 0, 0.72], rgba: [0.45, 0.47, 0.5, 1], legs: true}
  box: {size: [0.11, 0.12, 0.12], position: [-0.9, 0, 0.85]}
  table: {size: [0.4, 0.3, 0.02], position: [-1.6, 1.45, 0.71]}

keyframes:
  - time: 0
    base: [-1.2, 0, 0.757, 0]
    joints:
      left_shoulder_pitch_joint: -0.18
      left_shoulder_yaw_joint: 0.5
      left_elbow_joint: 0.2
      right_shoulder_pitch_joint: -0.18
      right_shoulder_yaw_joint: -0.5
      right_elbow_joint: 0.2
  - time: 1
  - time: 2 # squeeze
    joints: {left_shoulder_yaw_joint: -0.3, right_shoulder_yaw_joint: 0.3}
  - time: 3.5 # lift
    joints: {left_shoulder_pitch_joint: -0.3, right_shoulder_pitch_joint: -0.3, left_elbow_joint: -0.15, right_elbow_joint: -0.15}
  - {time: 5.5, base: [-1.6, 0, 0.757, 0]}
  - {time: 8.5, base: [-1.6, 0, 0.757, 1.571]}
  - {time: 12.5, base: [-1.6, 1.0, 0.757, 1.571]}
  - time: 14
  - time: 15.5 # put down
    joints: {left_shoulder_pitch_joint: -0.18, right_shoulder_pitch_joint: -0.18, left_elbow_joint: 0.2, right_elbow_joint: 0.2}
  - time: 16.5 # let go
    joints: {left_shoulder_yaw_joint: 0.5, right_shoulder_yaw_joint: -0.5}
  - time: 18
