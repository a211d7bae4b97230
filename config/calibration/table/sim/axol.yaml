# A table in front of the column, high enough for the elbows to stay beside it. It is not a measurement.
schema_version: 1
kind: handumi_robot_table_calibration
robot: axol
scope: simulation
verified: false
calibration:
  robot_from_table:
    position: [0.05714, -0.35, 0.35] # m
    quaternion: [0.0, 0.0, 1.0, 0.0] # x, y, z, w
