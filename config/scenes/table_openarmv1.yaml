# A table top at the height of the `sim` profile of openarmv1. A gripper recording's placement moves it.
objects:
  table: {size: [0.3, 0.55, 0.015], position: [0.47, 0.0, 0.27255], placed: true, texture: wood}
cameras:
  front: {position: [1.75, 0.7, 1.15], look_at: [0.15, 0.0, 0.52], fovy_deg: 38, fit: true}
