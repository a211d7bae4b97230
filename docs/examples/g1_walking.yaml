# A spec YAML, as docs/guides/policies.md explains. It describes Holosoma's G1 locomotion policies.
observation: # each term and its scale, in the order of concatenation
  actions: 1
  base_ang_vel: 0.25
  command_ang_vel: 1
  command_lin_vel: 1
  cos_phase: 1
  dof_pos: 1
  dof_vel: 0.05
  projected_gravity: 1
  sin_phase: 1
action_scale: 0.25
gait_period: 1.0
gains: # kp and kd
  "*": [14.25, 0.907]
  "*_hip_*": [40.18, 2.558]
  "*_hip_roll_*": [99.1, 6.309]
  "*_knee_*": [99.1, 6.309]
  "*_ankle_*": [28.5, 1.814]
  "waist_*": [28.5, 1.814]
  waist_yaw_joint: [40.18, 2.558]
  "*_wrist_pitch_*": [16.78, 1.068]
  "*_wrist_yaw_*": [16.78, 1.068]
