# Walk to a box, bend, lift it, carry it and put it on the table. The figures are those of SIMPLE's task
# G1WholebodyXMoveBendCarryBoxSonic, since its token recordings replay open-loop.
start: [-1.2, 0.0]
floor_friction: 1.0
firm_contacts: true

objects:
  table: # The width is our choice; a recording brings its own table.
    size: [0.625, 0.4, 0.05]
    position: [0.3, 0, 0.4]
    friction: [2, 0.04, 0.0005]
    rgba: [0.45, 0.47, 0.5, 1]
    legs: true
  box:
    size: [0.115, 0.19, 0.217]
    position: [-0.55, 0, 0.217]
    mass: 0.1
    gravity_scale: 2 # SIMPLE pulls its objects down with a further 0.981 N.
    friction: [0.8, 0.05, 0.005]
    solref: [0.005, 2]

cameras:
  follow: {follow: robot, distance: 3.0, azimuth_deg: 65, elevation_deg: 15, fovy_deg: 38}

success:
  max_drop_m: 0.5
  task: {object: box, lift_m: 0.03, put_on: table, seconds: 0.9}
