# A photographer's studio, with a pale floor that curves up into the wall. An arm stands on a workbench.
backdrop: studio
cameras:
  front: {fit: true, azimuth_deg: 35, elevation_deg: 12, fovy_deg: 34}
