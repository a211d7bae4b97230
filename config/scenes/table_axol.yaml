# A table top at the height of the `sim` profile of axol.
objects:
  table: {size: [0.55, 0.3, 0.015], position: [0.0, -0.42, 0.23522]}
cameras:
  front: {position: [0.7, -1.75, 1.15], look_at: [0.0, -0.15, 0.52], fovy_deg: 38}
  back: {position: [0.6, 1.7, 1.1], look_at: [0, 0, 0.52], fovy_deg: 38} # this profile puts the board behind the column
