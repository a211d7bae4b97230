# Booster T1, 29 joints.
model: asset:holosoma/robots/t1/t1_29dof.xml

policies:
  decoupled: asset:holosoma-policies/loco/t1_29dof/ppo_t1_29dof.onnx

home: # rad; the pose round which the walking policies were trained
  Left_Shoulder_Pitch: 0.2
  Left_Shoulder_Roll: -1.35
  Left_Elbow_Yaw: -0.5
  Right_Shoulder_Pitch: 0.2
  Right_Shoulder_Roll: 1.35
  Right_Elbow_Yaw: 0.5
  Left_Hip_Pitch: -0.2
  Left_Knee_Pitch: 0.4
  Left_Ankle_Pitch: -0.25
  Right_Hip_Pitch: -0.2
  Right_Knee_Pitch: 0.4
  Right_Ankle_Pitch: -0.25

groups: # joint name patterns
  legs: ["*_Hip_*", "*_Knee_*", "*_Ankle_*"]
  waist: [Waist]
  arms: ["*_Shoulder_*", "*_Elbow_*", "*_Wrist_*", "*_Hand_*"]

gains: # kp (N m/rad) and kd (N m s/rad) where no policy drives the joint
  "*": [20, 0.5]

body: # For human motion, and that of other humanoids.
  pelvis: Waist
  chest: Trunk
  head: H2
  hip: [Hip_Roll_Left, Hip_Roll_Right]
  knee: [Shank_Left, Shank_Right]
  ankle: [left_foot_link, right_foot_link]
  shoulder: [AL2, AR2]
  elbow: [AL4, AR4]
  wrist: [left_hand_link, right_hand_link]
