# A table top at the height of the `sim` profile of axol. A gripper recording's placement moves it.
objects:
  table: {size: [0.55, 0.3, 0.015], position: [0.0, -0.65, 0.335], placed: true, texture: wood}
cameras:
  front: {position: [0.8, -2.0, 1.25], look_at: [0.0, -0.25, 0.55], fovy_deg: 38, fit: true}
  back: {position: [0.6, 1.7, 1.1], look_at: [0, 0, 0.52], fovy_deg: 38, fit: true}
