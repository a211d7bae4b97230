# A furnished laboratory, built round the robot when it is drawn. An arm stands on a workbench.
backdrop: lab
cameras:
  front: {fit: true, azimuth_deg: 35, elevation_deg: 12, fovy_deg: 36}
