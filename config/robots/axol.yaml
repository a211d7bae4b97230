# Almond Axol, whose model has no finger joints. Home pose, weights and step limit have HandUMI's values.
model: asset:axol/axol.urdf
scene: table_axol
table: ../calibration/table/sim/axol.yaml

arms:
  # The gripper's frame is at its flange. The tool centre point is between the fingertips.
  left: {tool: left_gripper, tool_offset: [0, 0, -0.14]}
  right: {tool: right_gripper, tool_offset: [0, 0, -0.14]}
gripper_width_m: 0.08

ik: {position_weight: 100, rotation_weight: 10, smoothness_weight: 3, max_joint_delta: 0.35}

cameras: # nominal, and no calibration of a real camera
  left_wrist_cam: {body: left_gripper, position: [0.08, 0, -0.03], quaternion: [-0.181, -0.683, 0.683, 0.181], fovy_deg: 70}
  right_wrist_cam: {body: right_gripper, position: [0.08, 0, -0.03], quaternion: [-0.181, -0.683, 0.683, 0.181], fovy_deg: 70}
