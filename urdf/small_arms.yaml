# reenact replay DATASET --robot urdf/small_arms.yaml --placement auto
model: small_arms.urdf
scene: table_piper

home: {left_wrist_pitch: 0.6, right_wrist_pitch: 0.6}

arms:
  left:
    tool: left_palm
    tool_offset: [0.07, 0, 0]
    gripper: {left_finger_a: [0, 0.04], left_finger_b: [0, 0.04]}
  right:
    tool: right_palm
    tool_offset: [0.07, 0, 0]
    gripper: {right_finger_a: [0, 0.04], right_finger_b: [0, 0.04]}
gripper_width_m: 0.08
