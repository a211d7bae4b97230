# A table top at the height of the `sim` profile of yam. A gripper recording's placement moves it.
objects:
  table: {size: [0.55, 0.3, 0.001], position: [0.0, 0.42, 0.001], placed: true, texture: plaster}
cameras:
  front: {position: [-0.7, 1.75, 0.95], look_at: [0.0, 0.22, 0.28], fovy_deg: 33, fit: true}
