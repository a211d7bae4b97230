# A workbench for an arm to stand on, with a camera that fits the robot's size.
cameras:
  front: {fit: true, azimuth_deg: 40, elevation_deg: 20, fovy_deg: 34}
