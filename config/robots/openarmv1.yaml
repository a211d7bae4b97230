# OpenArm v1 on its pedestal. Home pose, weights and step limit have HandUMI's values.
model: asset:openarm/urdf/openarm_v1.urdf
shapes: collision # the visual meshes are not among the pinned files
scene: table_openarmv1
table: ../calibration/table/sim/openarmv1.yaml

home:
  openarm_left_joint2: -0.34906585
  openarm_left_joint3: 0.17453293
  openarm_left_joint4: 1.57079633
  openarm_right_joint2: 0.34906585
  openarm_right_joint3: -0.17453293
  openarm_right_joint4: 1.57079633

aliases: # LeRobot's names
  left_joint_1: openarm_left_joint1
  left_joint_2: openarm_left_joint2
  left_joint_3: openarm_left_joint3
  left_joint_4: openarm_left_joint4
  left_joint_5: openarm_left_joint5
  left_joint_6: openarm_left_joint6
  left_joint_7: openarm_left_joint7
  right_joint_1: openarm_right_joint1
  right_joint_2: openarm_right_joint2
  right_joint_3: openarm_right_joint3
  right_joint_4: openarm_right_joint4
  right_joint_5: openarm_right_joint5
  right_joint_6: openarm_right_joint6
  right_joint_7: openarm_right_joint7

arms:
  left:
    tool: openarm_left_hand_tcp
    gripper: {openarm_left_finger_joint1: [0, 0.044], openarm_left_finger_joint2: [0, 0.044]}
  right:
    tool: openarm_right_hand_tcp
    gripper: {openarm_right_finger_joint1: [0, 0.044], openarm_right_finger_joint2: [0, 0.044]}
gripper_width_m: 0.088

ik: {position_weight: 100, rotation_weight: 10, smoothness_weight: 3, max_joint_delta: 0.35}

controller_tcp:
  pico: asset:handumi-tools/pico_controller_tcp.yaml

cameras: # nominal, and no calibration of a real camera
  left_wrist_cam: {body: openarm_left_hand_tcp, position: [0.065, 0, -0.085], quaternion: [0.684, -0.18, -0.18, 0.684], fovy_deg: 70}
  right_wrist_cam: {body: openarm_right_hand_tcp, position: [0.065, 0, -0.085], quaternion: [0.684, -0.18, -0.18, 0.684], fovy_deg: 70}
