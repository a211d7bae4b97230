# The G1 as SONIC was trained on it. With ω = 2π frequency_hz and a joint's number of motors n:
# kp = n armature ω², kd = 2 damping_ratio n armature ω, and one unit of action is 0.25 effort / (armature ω²).
frequency_hz: 10
damping_ratio: 2

motors: # armature in kg m², effort in N m
  "5020": {armature: 0.003609725, effort: 25}
  "7520-14": {armature: 0.010177520, effort: 88}
  "7520-22": {armature: 0.025101925, effort: 139}
  "4010": {armature: 0.00425, effort: 5}

joints: # in Isaac Lab's order, which is the networks'
  left_hip_pitch_joint: {motor: "7520-22", default: -0.312}
  right_hip_pitch_joint: {motor: "7520-22", default: -0.312}
  waist_yaw_joint: {motor: "7520-14"}
  left_hip_roll_joint: {motor: "7520-22"}
  right_hip_roll_joint: {motor: "7520-22"}
  waist_roll_joint: {motor: "5020", count: 2}
  left_hip_yaw_joint: {motor: "7520-14"}
  right_hip_yaw_joint: {motor: "7520-14"}
  waist_pitch_joint: {motor: "5020", count: 2}
  left_knee_joint: {motor: "7520-22", default: 0.669}
  right_knee_joint: {motor: "7520-22", default: 0.669}
  left_shoulder_pitch_joint: {motor: "5020", default: 0.2}
  right_shoulder_pitch_joint: {motor: "5020", default: 0.2}
  left_ankle_pitch_joint: {motor: "5020", count: 2, default: -0.363}
  right_ankle_pitch_joint: {motor: "5020", count: 2, default: -0.363}
  left_shoulder_roll_joint: {motor: "5020", default: 0.2}
  right_shoulder_roll_joint: {motor: "5020", default: -0.2}
  left_ankle_roll_joint: {motor: "5020", count: 2}
  right_ankle_roll_joint: {motor: "5020", count: 2}
  left_shoulder_yaw_joint: {motor: "5020"}
  right_shoulder_yaw_joint: {motor: "5020"}
  left_elbow_joint: {motor: "5020", default: 0.6}
  right_elbow_joint: {motor: "5020", default: 0.6}
  left_wrist_roll_joint: {motor: "5020"}
  right_wrist_roll_joint: {motor: "5020"}
  left_wrist_pitch_joint: {motor: "4010"}
  right_wrist_pitch_joint: {motor: "4010"}
  left_wrist_yaw_joint: {motor: "4010"}
  right_wrist_yaw_joint: {motor: "4010"}
