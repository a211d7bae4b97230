# One AgileX Piper.
model: menagerie:agilex_piper
scene: bench
arms:
  arm: {tool: link6, tool_offset: [0, 0, 0.12], tool_rotation: [0.70710678, 0, 0, 0.70710678]}
cameras: # nominal, and no calibration of a real camera
  wrist_cam: {body: link6, position: [-0.07, 0, 0.02], quaternion: [0.686, -0.173, 0.173, -0.686], fovy_deg: 70}
