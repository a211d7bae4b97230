# An empty floor. The episode succeeds if the robot stays up and keeps to the reference.
bench: false
cameras:
  follow: {follow: robot, fit: true, azimuth_deg: 25, elevation_deg: 10, fovy_deg: 34}
