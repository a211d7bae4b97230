# For a demonstration from another simulator, which adds its table and its objects, and places the arm.
firm_contacts: true
bench: false

cameras:
  front: {fit: true, azimuth_deg: 40, elevation_deg: 25, fovy_deg: 34}

success: {max_final_error_m: 0.025}
