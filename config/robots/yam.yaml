# Two I2RT YAM arms, 0.6 m apart. Home pose, weights and step limit have HandUMI's values.
model: asset:yam/yam_bimanual.urdf
shapes: visual # the arms have no collision shapes
max_speed: 6 # rad/s; the URDF has the placeholder 1 for every joint
scene: table_yam
table: ../calibration/table/sim/yam.yaml

home:
  left_joint2: 1.57079633
  left_joint3: 1.57079633
  left_gripper_left: -0.04695
  left_gripper_right: -0.04695
  right_joint2: 1.57079633
  right_joint3: 1.57079633
  right_gripper_left: -0.04695
  right_gripper_right: -0.04695

arms:
  left:
    tool: left_tcp
    gripper: {left_gripper_left: [0, -0.04695], left_gripper_right: [0, -0.04695]}
  right:
    tool: right_tcp
    gripper: {right_gripper_left: [0, -0.04695], right_gripper_right: [0, -0.04695]}
gripper_width_m: 0.096
gripper_follows: width # it opens far wider than the hand-held gripper

ik: {position_weight: 100, rotation_weight: 4.5, smoothness_weight: 4, max_joint_delta: 0.35}

cameras: # nominal, and no calibration of a real camera
  left_wrist_cam: {body: left_tcp, position: [-0.07, 0, -0.1], quaternion: [0.686, -0.173, 0.173, -0.686], fovy_deg: 70}
  right_wrist_cam: {body: right_tcp, position: [-0.07, 0, -0.1], quaternion: [0.686, -0.173, 0.173, -0.686], fovy_deg: 70}
