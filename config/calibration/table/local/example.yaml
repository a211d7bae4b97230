# Copy this to ROBOT.yaml and enter the table's pose as measured in the robot's world frame.
# The table's +X is to the operator's right, +Y away from them, and +Z up.
# Set `verified` once the real arms have touched known points on the table.
schema_version: 1
kind: handumi_robot_table_calibration
robot: piper
scope: physical
lab: my_lab # as deployment.lab in rig.yaml
verified: false
calibration:
  robot_from_table:
    position: [0.3, 0.0, 0.0] # m
    quaternion: [0.0, 0.0, -0.70710678, 0.70710678] # x, y, z, w
