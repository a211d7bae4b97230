# An empty floor. The episode succeeds if the robot stays up and keeps to the reference.
cameras:
  follow: {follow: robot, distance: 2.75, azimuth_deg: 25, elevation_deg: 10, fovy_deg: 34}
