# Where HandUMI puts the table in simulation. It is not a measurement.
schema_version: 1
kind: handumi_robot_table_calibration
robot: yam
scope: simulation
verified: false
calibration:
  robot_from_table:
    position: [0.01286, 0.26, 0.0] # m
    quaternion: [0.0, 0.0, 0.0, 1.0] # x, y, z, w
