# The box of Holosoma's box lift. The episode's own track places it.
objects:
  box:
    shape: mesh
    mesh: "asset:holosoma/scene_objects/boxes/largebox.obj"
    position: [1, 0, 0.2]
    mass: 0.1
    torsion_m: 0.02

cameras:
  follow: {follow: robot, distance: 3.0, azimuth_deg: 50, elevation_deg: 15, fovy_deg: 38}

success:
  task: {object: box, lift_m: 0.1, seconds: 0.5}
