# Two TRLC-DK1 followers, 0.6 m apart. Home pose, weights and step limit have HandUMI's values.
model: asset:trlc-dk1/TRLC-DK1-Bimanual.urdf
scene: table_trlc_dk1
table: ../calibration/table/sim/trlc_dk1.yaml

home:
  left_joint2: 1.57079633
  left_joint3: 1.57079633
  left_gripper_left: 0.001
  left_gripper_right: 0.001
  right_joint2: 1.57079633
  right_joint3: 1.57079633
  right_gripper_left: 0.001
  right_gripper_right: 0.001

arms:
  left:
    tool: left_tool0
    gripper: {left_gripper_left: [-0.04, 0.001], left_gripper_right: [-0.04, 0.001]}
  right:
    tool: right_tool0
    gripper: {right_gripper_left: [-0.04, 0.001], right_gripper_right: [-0.04, 0.001]}
gripper_width_m: 0.082

ik: {position_weight: 100, rotation_weight: 4.5, smoothness_weight: 4, max_joint_delta: 0.35}

cameras: # nominal, and no calibration of a real camera
  left_wrist_cam: {body: left_tool0, position: [0, -0.075, -0.11], quaternion: [0.97, -0.243, 0, 0], fovy_deg: 70}
  right_wrist_cam: {body: right_tool0, position: [0, -0.075, -0.11], quaternion: [0.97, -0.243, 0, 0], fovy_deg: 70}
