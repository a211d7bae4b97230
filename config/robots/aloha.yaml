# ALOHA 2: two ViperX 300 arms that face each other.
model: menagerie:aloha
scene: bench
arms:
  left: {tool_rotation: [0.5, 0.5, 0.5, 0.5]}
  right: {tool_rotation: [0.5, 0.5, 0.5, 0.5]}
