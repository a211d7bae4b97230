# Unitree H1, 19 joints. No policy for it is built in.
model: menagerie:unitree_h1

home: # rad
  left_hip_pitch: -0.4
  left_knee: 0.8
  left_ankle: -0.4
  right_hip_pitch: -0.4
  right_knee: 0.8
  right_ankle: -0.4

groups: # joint name patterns
  legs: ["*_hip_*", "*_knee", "*_ankle"]
  waist: [torso]
  arms: ["*_shoulder_*", "*_elbow"]

gains: # kp (N m/rad) and kd (N m s/rad) where no policy drives the joint
  "*": [200, 5]
  "*_ankle": [40, 2]
  "*_shoulder_*": [100, 2]
  "*_elbow": [100, 2]

body: # For human motion, and that of other humanoids.
  pelvis: pelvis
  chest: torso_link
  hip: [left_hip_pitch_link, right_hip_pitch_link]
  knee: [left_knee_link, right_knee_link]
  ankle: [left_ankle_link, right_ankle_link]
  shoulder: [left_shoulder_roll_link, right_shoulder_roll_link]
  elbow: [left_elbow_link, right_elbow_link]
