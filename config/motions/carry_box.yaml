# The G1 bends, takes the box of SIMPLE's task from the floor, walks to the table and puts it there.
task: carry the box to the table
scene: carry_box

keyframes:
  - time: 0
    base: [-0.964, 0.0, 0.76, 0, 0]
    objects: {box: [-0.55, 0, 0.217, 0]}
    joints: {left_hip_pitch_joint: -0.29, left_hip_roll_joint: 0.0, left_knee_joint: 0.64,
      left_ankle_pitch_joint: -0.35, left_ankle_roll_joint: 0.0, right_hip_pitch_joint: -0.29,
      right_hip_roll_joint: 0.0, right_knee_joint: 0.64, right_ankle_pitch_joint: -0.35, right_ankle_roll_joint: 0.0,
      left_shoulder_pitch_joint: 0.2, left_shoulder_roll_joint: 0.2, left_shoulder_yaw_joint: 0.0,
      left_elbow_joint: 0.6, right_shoulder_pitch_joint: 0.2, right_shoulder_roll_joint: -0.2,
      right_shoulder_yaw_joint: 0.0, right_elbow_joint: 0.6}
  - time: 1.0 # bend
    base: [-1.045, 0.0, 0.62, 0, 0.55]
    joints: {left_hip_pitch_joint: -1.44, left_knee_joint: 1.35, left_ankle_pitch_joint: -0.46,
      right_hip_pitch_joint: -1.44, right_knee_joint: 1.35, right_ankle_pitch_joint: -0.46,
      left_shoulder_pitch_joint: -0.56, left_shoulder_roll_joint: 0.5, left_shoulder_yaw_joint: 0.13,
      left_elbow_joint: 0.73, right_shoulder_pitch_joint: -0.56, right_shoulder_roll_joint: -0.5,
      right_shoulder_yaw_joint: -0.13, right_elbow_joint: 0.72}
  - time: 1.8 # reach
    base: [-1.074, 0.0, 0.5, 0, 0.85]
    joints: {left_hip_pitch_joint: -2.08, left_knee_joint: 1.7, left_ankle_pitch_joint: -0.47,
      right_hip_pitch_joint: -2.08, right_knee_joint: 1.7, right_ankle_pitch_joint: -0.47,
      left_shoulder_pitch_joint: -0.97, left_shoulder_roll_joint: 0.53, left_shoulder_yaw_joint: 0.12,
      left_elbow_joint: 0.88, right_shoulder_pitch_joint: -0.96, right_shoulder_roll_joint: -0.53,
      right_shoulder_yaw_joint: -0.12, right_elbow_joint: 0.88}
  - time: 2.3 # squeeze
    base: [-1.075, 0.0, 0.5, 0, 0.85]
    joints: {left_shoulder_pitch_joint: -0.93, left_shoulder_roll_joint: 0.44, left_shoulder_yaw_joint: 0.1,
      left_elbow_joint: 0.76, right_shoulder_pitch_joint: -0.93, right_shoulder_roll_joint: -0.44,
      right_shoulder_yaw_joint: -0.1, right_elbow_joint: 0.76}
  - time: 3.2 # lift
    base: [-1.041, 0.0, 0.62, 0, 0.45]
    objects: {box: [-0.60, 0, 0.48, 0]}
    joints: {left_hip_pitch_joint: -1.34, left_knee_joint: 1.39, left_ankle_pitch_joint: -0.5,
      right_hip_pitch_joint: -1.34, right_knee_joint: 1.39, right_ankle_pitch_joint: -0.5,
      left_shoulder_pitch_joint: -0.43, left_shoulder_roll_joint: 0.38, left_elbow_joint: 0.34,
      right_shoulder_pitch_joint: -0.43, right_shoulder_roll_joint: -0.38, right_elbow_joint: 0.34}
  - time: 4.0
    base: [-0.988, -0.111, 0.74, 0, 0.05]
    objects: {box: [-0.64, 0, 0.76, 0]}
    joints: {left_hip_pitch_joint: -0.44, left_hip_roll_joint: 0.22, left_knee_joint: 0.72,
      left_ankle_pitch_joint: -0.32, left_ankle_roll_joint: -0.19, right_hip_pitch_joint: -0.44,
      right_hip_roll_joint: 0.22, right_knee_joint: 0.72, right_ankle_pitch_joint: -0.32,
      right_ankle_roll_joint: -0.19, left_shoulder_pitch_joint: -0.2, left_shoulder_roll_joint: 0.61,
      left_shoulder_yaw_joint: 0.31, left_elbow_joint: 0.28, right_shoulder_pitch_joint: -0.14,
      right_shoulder_roll_joint: -0.14, right_shoulder_yaw_joint: 0.11, right_elbow_joint: -0.17}
  - time: 4.3 # step with the left foot
    base: [-0.981, -0.112, 0.74, 0, 0.05]
    objects: {box: [-0.62, 0, 0.76, 0]}
    joints: {left_hip_pitch_joint: -0.75, left_hip_roll_joint: 0.26, left_knee_joint: 1.0,
      left_ankle_pitch_joint: -0.28, left_ankle_roll_joint: -0.17, right_hip_pitch_joint: -0.43,
      right_hip_roll_joint: 0.23, right_ankle_pitch_joint: -0.33, left_shoulder_pitch_joint: -0.27,
      left_shoulder_roll_joint: 0.63, left_shoulder_yaw_joint: 0.28, left_elbow_joint: 0.36,
      right_shoulder_pitch_joint: -0.2, right_shoulder_yaw_joint: 0.1, right_elbow_joint: -0.1}
  - time: 4.6
    base: [-0.924, -0.055, 0.74, 0, 0.05]
    objects: {box: [-0.57, 0, 0.76, 0]}
    joints: {left_hip_pitch_joint: -0.6, left_hip_roll_joint: 0.1, left_knee_joint: 0.59,
      left_ankle_pitch_joint: -0.04, left_ankle_roll_joint: -0.08, right_hip_pitch_joint: -0.35,
      right_hip_roll_joint: 0.11, right_knee_joint: 0.78, right_ankle_pitch_joint: -0.48,
      right_ankle_roll_joint: -0.1, left_shoulder_pitch_joint: -0.17, left_shoulder_roll_joint: 0.48,
      left_shoulder_yaw_joint: 0.24, left_elbow_joint: 0.1, right_shoulder_pitch_joint: -0.14,
      right_shoulder_roll_joint: -0.25, right_shoulder_yaw_joint: -0.03, right_elbow_joint: -0.12}
  - time: 5.1
    base: [-0.808, 0.109, 0.74, 0, 0.05]
    objects: {box: [-0.48, 0, 0.76, 0]}
    joints: {left_hip_pitch_joint: -0.47, left_hip_roll_joint: -0.22, left_knee_joint: 0.71,
      left_ankle_pitch_joint: -0.28, left_ankle_roll_joint: 0.18, right_hip_pitch_joint: -0.04,
      right_hip_roll_joint: -0.2, right_knee_joint: 0.51, right_ankle_pitch_joint: -0.52, right_ankle_roll_joint: 0.2,
      left_shoulder_pitch_joint: -0.04, left_shoulder_roll_joint: 0.16, left_shoulder_yaw_joint: -0.13,
      left_elbow_joint: -0.27, right_shoulder_pitch_joint: -0.1, right_shoulder_roll_joint: -0.58,
      right_shoulder_yaw_joint: -0.36, right_elbow_joint: 0.16}
  - time: 5.4 # and with the right
    base: [-0.795, 0.113, 0.74, 0, 0.05]
    objects: {box: [-0.44, 0, 0.76, 0]}
    joints: {left_hip_pitch_joint: -0.45, left_hip_roll_joint: -0.23, left_knee_joint: 0.72,
      left_ankle_pitch_joint: -0.31, left_ankle_roll_joint: 0.19, right_hip_pitch_joint: -0.63,
      right_hip_roll_joint: -0.28, right_knee_joint: 1.07, right_ankle_pitch_joint: -0.47,
      left_shoulder_pitch_joint: -0.17, left_shoulder_roll_joint: 0.14, left_shoulder_yaw_joint: -0.11,
      left_elbow_joint: -0.13, right_shoulder_pitch_joint: -0.23, right_shoulder_roll_joint: -0.62,
      right_shoulder_yaw_joint: -0.3, right_elbow_joint: 0.33}
  - time: 5.7
    base: [-0.735, 0.055, 0.74, 0, 0.05]
    objects: {box: [-0.38, 0, 0.76, 0]}
    joints: {left_hip_pitch_joint: -0.37, left_hip_roll_joint: -0.11, left_knee_joint: 0.79,
      left_ankle_pitch_joint: -0.46, left_ankle_roll_joint: 0.1, right_hip_pitch_joint: -0.59,
      right_hip_roll_joint: -0.1, right_knee_joint: 0.62, right_ankle_pitch_joint: -0.07,
      right_ankle_roll_joint: 0.08, left_shoulder_pitch_joint: -0.15, left_shoulder_roll_joint: 0.25,
      left_shoulder_yaw_joint: 0.03, left_elbow_joint: -0.11, right_shoulder_pitch_joint: -0.17,
      right_shoulder_roll_joint: -0.48, right_shoulder_yaw_joint: -0.24, right_elbow_joint: 0.1}
  - time: 6.2
    base: [-0.632, -0.11, 0.74, 0, 0.05]
    objects: {box: [-0.30, 0, 0.76, 0]}
    joints: {left_hip_pitch_joint: -0.11, left_hip_roll_joint: 0.2, left_knee_joint: 0.58,
      left_ankle_pitch_joint: -0.52, left_ankle_roll_joint: -0.2, right_hip_pitch_joint: -0.47,
      right_hip_roll_joint: 0.22, right_knee_joint: 0.71, right_ankle_pitch_joint: -0.28,
      right_ankle_roll_joint: -0.18, left_shoulder_pitch_joint: -0.11, left_shoulder_roll_joint: 0.59,
      left_shoulder_yaw_joint: 0.35, left_elbow_joint: 0.18, right_shoulder_pitch_joint: -0.06,
      right_shoulder_roll_joint: -0.15, right_shoulder_yaw_joint: 0.13, right_elbow_joint: -0.25}
  - time: 6.5 # bring the feet together
    base: [-0.617, -0.108, 0.74, 0, 0.05]
    objects: {box: [-0.27, 0, 0.76, 0]}
    joints: {left_hip_pitch_joint: -0.48, left_hip_roll_joint: 0.26, left_knee_joint: 1.07,
      left_ankle_pitch_joint: -0.62, left_ankle_roll_joint: -0.21, right_hip_pitch_joint: -0.45,
      right_knee_joint: 0.72, right_ankle_pitch_joint: -0.31, left_shoulder_pitch_joint: -0.2,
      left_shoulder_roll_joint: 0.57, left_shoulder_yaw_joint: 0.34, left_elbow_joint: 0.26,
      right_shoulder_pitch_joint: -0.14, right_shoulder_roll_joint: -0.21, right_shoulder_yaw_joint: 0.14,
      right_elbow_joint: -0.17}
  - time: 6.8
    base: [-0.611, -0.056, 0.74, 0, 0.05]
    objects: {box: [-0.26, 0, 0.76, 0]}
    joints: {left_hip_pitch_joint: -0.47, left_hip_roll_joint: 0.11, left_knee_joint: 0.79,
      left_ankle_pitch_joint: -0.37, left_ankle_roll_joint: -0.09, right_hip_pitch_joint: -0.47,
      right_hip_roll_joint: 0.12, right_knee_joint: 0.79, right_ankle_pitch_joint: -0.37,
      right_ankle_roll_joint: -0.1, left_shoulder_pitch_joint: -0.15, left_shoulder_roll_joint: 0.48,
      left_shoulder_yaw_joint: 0.25, left_elbow_joint: 0.08, right_shoulder_pitch_joint: -0.13,
      right_shoulder_roll_joint: -0.25, right_shoulder_yaw_joint: -0.03, right_elbow_joint: -0.14}
  - time: 7.8 # put down
    base: [-0.631, 0.0, 0.74, 0, 0.25]
    objects: {box: [-0.19, 0, 0.667, 0]}
    joints: {left_hip_pitch_joint: -0.72, left_hip_roll_joint: 0.0, left_knee_joint: 0.76,
      left_ankle_pitch_joint: -0.29, left_ankle_roll_joint: 0.0, right_hip_pitch_joint: -0.72,
      right_hip_roll_joint: 0.0, right_knee_joint: 0.76, right_ankle_pitch_joint: -0.29, right_ankle_roll_joint: 0.0,
      left_shoulder_pitch_joint: -0.48, left_shoulder_roll_joint: 0.38, left_shoulder_yaw_joint: 0.09,
      left_elbow_joint: 0.44, right_shoulder_pitch_joint: -0.48, right_shoulder_roll_joint: -0.38,
      right_shoulder_yaw_joint: -0.09, right_elbow_joint: 0.44}
  - time: 8.3 # let go
    base: [-0.630, 0.0, 0.74, 0, 0.25]
    joints: {left_shoulder_pitch_joint: -0.54, left_shoulder_roll_joint: 0.54, left_shoulder_yaw_joint: 0.14,
      left_elbow_joint: 0.66, right_shoulder_pitch_joint: -0.54, right_shoulder_roll_joint: -0.54,
      right_shoulder_yaw_joint: -0.14, right_elbow_joint: 0.66}
  - time: 9.3
    base: [-0.575, 0.0, 0.76, 0, 0]
    joints: {left_hip_pitch_joint: -0.27, left_knee_joint: 0.64, left_ankle_pitch_joint: -0.36,
      right_hip_pitch_joint: -0.27, right_knee_joint: 0.64, right_ankle_pitch_joint: -0.36,
      left_shoulder_pitch_joint: 0.55, left_shoulder_roll_joint: 0.29, left_shoulder_yaw_joint: 0.15,
      left_elbow_joint: 0.11, right_shoulder_pitch_joint: 0.55, right_shoulder_roll_joint: -0.29,
      right_shoulder_yaw_joint: -0.15, right_elbow_joint: 0.11}
  - time: 10
