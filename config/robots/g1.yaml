# Unitree G1, 29 joints.
model: asset:holosoma/robots/g1/g1_29dof.xml

policies:
  tracker: asset:holosoma-policies/wbt/ppo_g1_29dof_dancing.onnx
  decoupled: asset:holosoma-policies/loco/g1_29dof/ppo_g1_29dof.onnx

home: # rad; joints not named are at 0
  left_hip_pitch_joint: -0.312
  left_knee_joint: 0.669
  left_ankle_pitch_joint: -0.363
  right_hip_pitch_joint: -0.312
  right_knee_joint: 0.669
  right_ankle_pitch_joint: -0.363
  left_shoulder_pitch_joint: 0.2
  left_shoulder_roll_joint: 0.2
  left_elbow_joint: 0.6
  right_shoulder_pitch_joint: 0.2
  right_shoulder_roll_joint: -0.2
  right_elbow_joint: 0.6

groups: # joint name patterns
  legs: ["*_hip_*", "*_knee_*", "*_ankle_*"]
  waist: ["waist_*"]
  arms: ["*_shoulder_*", "*_elbow_*", "*_wrist_*"]

gains: # kp (N m/rad) and kd (N m s/rad) where no policy drives the joint
  "*": [60, 2]
  "*_wrist_*": [20, 0.7]

# A nominal stereo pair 60 mm apart on the face, tilted down to see the hands. Not a calibration of a real camera.
cameras:
  head_stereo_left: {body: torso_link, position: [0.085, 0.03, 0.42], look_at: [0.9, 0.03, -0.22], fovy_deg: 85}
  head_stereo_right: {body: torso_link, position: [0.085, -0.03, 0.42], look_at: [0.9, -0.03, -0.22], fovy_deg: 85}

# For hand-held gripper recordings. The tool centre point is in the palm.
arms:
  left: {tool: left_wrist_yaw_link, tool_offset: [0.1, 0, 0]}
  right: {tool: right_wrist_yaw_link, tool_offset: [0.1, 0, 0]}
ik: {rotation_weight: 4.5, max_joint_delta: 0.2}
table: ../calibration/table/sim/g1.yaml

body: # For human motion, and that of other humanoids.
  pelvis: pelvis
  chest: torso_link
  hip: [left_hip_roll_link, right_hip_roll_link]
  knee: [left_knee_link, right_knee_link]
  ankle: [left_ankle_roll_link, right_ankle_roll_link]
  shoulder: [left_shoulder_roll_link, right_shoulder_roll_link]
  elbow: [left_elbow_link, right_elbow_link]
  wrist: [left_wrist_yaw_link, right_wrist_yaw_link]
