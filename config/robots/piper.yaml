# Two AgileX Pipers, 0.7 m apart. Home pose, weights and step limit have HandUMI's values.
model: asset:piper/piper.urdf
scene: table_piper
table: ../calibration/table/sim/piper.yaml

home:
  left_joint5: 0.4363323
  right_joint5: 0.4363323

arms:
  left:
    tool: left_tcp
    gripper: {left_joint7: [0, 0.035], left_joint8: [0, -0.035]}
  right:
    tool: right_tcp
    gripper: {right_joint7: [0, 0.035], right_joint8: [0, -0.035]}
gripper_width_m: 0.066

ik: {position_weight: 100, rotation_weight: 4.5, smoothness_weight: 12, max_joint_delta: 0.06981317}

controller_tcp:
  pico: asset:handumi-tools/pico_controller_tcp.yaml
  meta: asset:handumi-tools/meta_controller_tcp.yaml

cameras: # nominal, and no calibration of a real camera
  left_wrist_cam: {body: left_tcp, position: [-0.07, 0, -0.1], quaternion: [0.686, -0.173, 0.173, -0.686], fovy_deg: 70}
  right_wrist_cam: {body: right_tcp, position: [-0.07, 0, -0.1], quaternion: [0.686, -0.173, 0.173, -0.686], fovy_deg: 70}
