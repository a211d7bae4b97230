# The layout of CoordEx's WalkGrab task: a cylinder to take from a table in passing.
floor_friction: 1.0

objects:
  table: {size: [0.125, 0.25, 0.02], position: [1.5, -0.55, 0.635], legs: true}
  object: {shape: cylinder, size: [0.035, 0.15], position: [1.5, -0.35, 0.805], mass: 0.1, rgba: [0.8, 0.2, 0.15, 1]}

cameras:
  follow: {follow: robot, distance: 3.0, azimuth_deg: -50, elevation_deg: 20, fovy_deg: 38}
