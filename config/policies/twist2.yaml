# What TWIST2's tracker observes and drives, as in its deploy_real/server_low_level_g1_sim.py. 1,432 inputs.
network: asset:twist2/twist2_1017_20k.onnx

observation:
  - terms: &frame
      # Its server_motion_lib.py sends the reference's next frame.
      motion_base_planar_vel: &smoothed {ahead: [1], smoothing: 0.04}
      motion_base_height: &next {ahead: [1]}
      motion_base_roll_pitch: *next
      motion_base_yaw_rate: *smoothed
      motion_joint_pos: *next
      base_ang_vel: 0.25
      base_roll_pitch: 1
      dof_pos: 1
      dof_vel: {scale: {"*": 0.05, "*_ankle_*": 0}}
      actions: 1
  - terms: *frame
    ticks_ago: [10, 9, 8, 7, 6, 5, 4, 3, 2, 1]
  - terms: # the slot of a future frame, which upstream fills with the current one
      motion_base_planar_vel: *smoothed
      motion_base_height: *next
      motion_base_roll_pitch: *next
      motion_base_yaw_rate: *smoothed
      motion_joint_pos: *next

joints: [
  left_hip_pitch_joint, left_hip_roll_joint, left_hip_yaw_joint, left_knee_joint, left_ankle_pitch_joint,
  left_ankle_roll_joint, right_hip_pitch_joint, right_hip_roll_joint, right_hip_yaw_joint, right_knee_joint,
  right_ankle_pitch_joint, right_ankle_roll_joint, waist_yaw_joint, waist_roll_joint, waist_pitch_joint,
  left_shoulder_pitch_joint, left_shoulder_roll_joint, left_shoulder_yaw_joint, left_elbow_joint,
  left_wrist_roll_joint, left_wrist_pitch_joint, left_wrist_yaw_joint, right_shoulder_pitch_joint,
  right_shoulder_roll_joint, right_shoulder_yaw_joint, right_elbow_joint, right_wrist_roll_joint,
  right_wrist_pitch_joint, right_wrist_yaw_joint]

default_pose:
  "*": 0
  "*_hip_pitch_*": -0.2
  "*_knee_*": 0.4
  "*_ankle_pitch_*": -0.2
  left_shoulder_roll_joint: 0.4
  right_shoulder_roll_joint: -0.4
  "*_elbow_*": 1.2

action_scale: 0.5
action_clip: 10

gains: # kp and kd
  "*_hip_*": [100, 2]
  "*_knee_*": [150, 4]
  "*_ankle_*": [40, 2]
  "waist_*": [150, 4]
  "*_shoulder_*": [40, 5]
  "*_elbow_*": [40, 5]
  "*_wrist_*": [4, 0.2]

effort_limit: # N m. The lower of that script's limit and that of its model, assets/g1/g1_sim2sim_29dof.xml.
  "*_hip_*": 88
  "*_hip_roll_*": 100
  "*_knee_*": 139
  "*_ankle_*": 40
  "waist_*": 50
  waist_yaw_joint: 88
  "*_shoulder_*": 25
  "*_elbow_*": 25
  "*_wrist_*": 4
