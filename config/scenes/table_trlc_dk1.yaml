# A table top at the height of the `sim` profile of trlc_dk1. A gripper recording's placement moves it.
objects:
  table: {size: [0.3, 0.55, 0.015], position: [0.42, 0.0, 0.035], placed: true, texture: plaster}
cameras:
  front: {position: [1.75, 0.7, 0.95], look_at: [0.22, 0.0, 0.28], fovy_deg: 33, fit: true}
