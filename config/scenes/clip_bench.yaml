# For a clip on a fixed-base arm, which works on the bench that it stands on. The clip adds its object.
firm_contacts: true
finger_contacts: true

cameras:
  front: {fit: true, azimuth_deg: 40, elevation_deg: 20, fovy_deg: 34}

success: {max_joint_error_rad: null}
