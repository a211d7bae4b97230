# One AgileX Piper.
model: menagerie:agilex_piper
scene: bench
arms:
  arm: {tool: link6, tool_offset: [0, 0, 0.12], tool_rotation: [0.70710678, 0, 0, 0.70710678]}
