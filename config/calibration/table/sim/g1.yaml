# A table at hip height in front of the standing robot. It is not a measurement.
schema_version: 1
kind: handumi_robot_table_calibration
robot: g1
scope: simulation
verified: false
calibration:
  robot_from_table:
    position: [0.22, 0.0, 0.75] # m
    quaternion: [0.0, 0.0, -0.70710678, 0.70710678] # x, y, z, w
