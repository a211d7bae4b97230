# Where HandUMI puts the table in simulation. It is not a measurement.
schema_version: 1
kind: handumi_robot_table_calibration
robot: piper
scope: simulation
verified: false
calibration:
  robot_from_table:
    position: [0.3, 0.0, 0.0] # m
    quaternion: [0.0, 0.0, -0.70710678, 0.70710678] # x, y, z, w
