# The scene of the Gymnasium environments: the table stands close, so that the can is inside the right hand's envelope.

objects:
  table: {size: [0.3, 0.5, 0.02], position: [0.52, 0, 0.7], rgba: [0.45, 0.47, 0.5, 1], legs: true}
  object:
    shape: cylinder
    size: [0.028, 0.06]
    position: [0.3, -0.17, 0.78]
    mass: 0.1
    friction: [1.0, 0.02, 0.001]
    rgba: [0.8, 0.2, 0.15, 1]

cameras:
  follow: {follow: robot, fit: true, azimuth_deg: -50, elevation_deg: 20, fovy_deg: 38}

success:
  task: {object: object, lift_m: 0.05, seconds: 0.5, held: true}
