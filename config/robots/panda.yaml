# The Franka Emika Panda with its own hand. The aliases are the names of Franka's ROS packages.
model: menagerie:franka_emika_panda
scene: bench
aliases:
  panda_joint1: joint1
  panda_joint2: joint2
  panda_joint3: joint3
  panda_joint4: joint4
  panda_joint5: joint5
  panda_joint6: joint6
  panda_joint7: joint7
  panda_finger_joint1: finger_joint1
  panda_finger_joint2: finger_joint2
arms:
  arm: {tool: hand, tool_offset: [0, 0, 0.1034], tool_rotation: [0.70710678, 0, 0, 0.70710678]}
cameras: # nominal, and no calibration of a real camera
  wrist_cam: {body: hand, position: [0.065, 0, 0.018], quaternion: [0.684, -0.18, -0.18, 0.684], fovy_deg: 70}
