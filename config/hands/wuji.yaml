# Wuji: five fingers of four joints each. Finger 1 is the thumb.
model: asset:wuji-hands/g1_wuji.urdf
gains: [2, 0.05]
armature: 0.002

fingers: # each joint's angle when open and when closed
  left_thumb_rotation: {left_finger1_joint1: [0.05, 1.2]}
  left_thumb_bend: {left_finger1_joint2: [0, 0.3], left_finger1_joint3: [0, 0.6], left_finger1_joint4: [0, 0.6]}
  left_index: {left_finger2_joint1: [0, 1.2], left_finger2_joint3: [0, 1.3], left_finger2_joint4: [0, 0.9]}
  left_middle: {left_finger3_joint1: [0, 1.2], left_finger3_joint3: [0, 1.3], left_finger3_joint4: [0, 0.9]}
  left_ring: {left_finger4_joint1: [0, 1.2], left_finger4_joint3: [0, 1.3], left_finger4_joint4: [0, 0.9]}
  left_pinky: {left_finger5_joint1: [0, 1.2], left_finger5_joint3: [0, 1.3], left_finger5_joint4: [0, 0.9]}
  right_thumb_rotation: {right_finger1_joint1: [0.05, 1.2]}
  right_thumb_bend: {right_finger1_joint2: [0, 0.3], right_finger1_joint3: [0, 0.6], right_finger1_joint4: [0, 0.6]}
  right_index: {right_finger2_joint1: [0, 1.2], right_finger2_joint3: [0, 1.3], right_finger2_joint4: [0, 0.9]}
  right_middle: {right_finger3_joint1: [0, 1.2], right_finger3_joint3: [0, 1.3], right_finger3_joint4: [0, 0.9]}
  right_ring: {right_finger4_joint1: [0, 1.2], right_finger4_joint3: [0, 1.3], right_finger4_joint4: [0, 0.9]}
  right_pinky: {right_finger5_joint1: [0, 1.2], right_finger5_joint3: [0, 1.3], right_finger5_joint4: [0, 0.9]}

grasp_point: [0.135, 0.035, 0]
fingertips: # of the right hand: a link, and a point in its frame
  thumb: [right_finger1_tip_link, [0, 0, 0]]
  index: [right_finger2_tip_link, [0, 0, 0]]
  middle: [right_finger3_tip_link, [0, 0, 0]]
  ring: [right_finger4_tip_link, [0, 0, 0]]
  pinky: [right_finger5_tip_link, [0, 0, 0]]
