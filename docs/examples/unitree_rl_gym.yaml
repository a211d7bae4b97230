# A spec YAML for the recurrent G1 walking policy of unitree_rl_gym, as in its deploy/deploy_mujoco/configs/g1.yaml.
network: motion.onnx # converted from its deploy/pre_train/g1/motion.pt
action_joints: &legs [
  left_hip_pitch_joint, left_hip_roll_joint, left_hip_yaw_joint, left_knee_joint, left_ankle_pitch_joint,
  left_ankle_roll_joint, right_hip_pitch_joint, right_hip_roll_joint, right_hip_yaw_joint, right_knee_joint,
  right_ankle_pitch_joint, right_ankle_roll_joint]
observation:
  base_ang_vel: 0.25
  projected_gravity: 1
  command_velocity: {scale: [2, 2, 0.25]}
  dof_pos: {joints: *legs}
  dof_vel: {joints: *legs, scale: 0.05}
  actions: 1
  gait_phase: 1
gait_period: 0.8
default_pose: {"*": 0, "*_hip_pitch_*": -0.1, "*_knee_*": 0.3, "*_ankle_pitch_*": -0.2}
action_scale: 0.25
gains: # kp and kd. It was trained with a rigid upper body, so in simulation it needs a very stiff waist.
  "*": [50, 2]
  "*_hip_*": [100, 2]
  "*_knee_*": [150, 4]
  "*_ankle_*": [40, 2]
  "waist_*": [1000, 10]
