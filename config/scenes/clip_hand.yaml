# For a clip's floating hands. The clip places the table, and adds its object and keypoints.
firm_contacts: true
finger_contacts: true
robot: {position: [0, 0, 0]}
bench: false

objects:
  table: {size: [0.4, 0.4, 0.02], position: [0, 0, 0.73], rgba: [0.45, 0.47, 0.5, 1], legs: true, solref: [0.01, 1]}

cameras:
  follow: {fit: true, position: [0.6, -0.75, 1.3], look_at: [0, 0, 0.85], fovy_deg: 40}

success: {max_joint_error_rad: null}
