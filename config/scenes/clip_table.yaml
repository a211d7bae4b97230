# For a clip on a standing humanoid. The clip places the table, and adds its object.
firm_contacts: true
finger_contacts: true

objects:
  table: {size: [0.3, 0.5, 0.02], position: [0.52, 0, 0.7], rgba: [0.45, 0.47, 0.5, 1], legs: true, solref: [0.01, 1]}

cameras:
  follow: {follow: robot, fit: true, azimuth_deg: -50, elevation_deg: 20, fovy_deg: 38}
