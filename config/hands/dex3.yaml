# Unitree Dex3-1: a thumb and two fingers, 7 joints a hand.
model: asset:unitree-hands/g1_29dof_with_hand_rev_1_0.urdf
gains: [1.5, 0.1]
armature: 0.01

fingers: # each joint's angle when open and when closed
  left_thumb_bend: {left_hand_thumb_1_joint: [0, 0.6], left_hand_thumb_2_joint: [0, 1.0]}
  left_index: {left_hand_index_0_joint: [0, -1.2], left_hand_index_1_joint: [0, -1.3]}
  left_middle: {left_hand_middle_0_joint: [0, -1.2], left_hand_middle_1_joint: [0, -1.3]}
  right_thumb_bend: {right_hand_thumb_1_joint: [0, -0.6], right_hand_thumb_2_joint: [0, -1.0]}
  right_index: {right_hand_index_0_joint: [0, 1.2], right_hand_index_1_joint: [0, 1.3]}
  right_middle: {right_hand_middle_0_joint: [0, 1.2], right_hand_middle_1_joint: [0, 1.3]}

fingertips: # of the right hand: a link, and a point in its frame
  thumb: [right_hand_thumb_2_link, [-0.002, 0.051, 0]]
  index: [right_hand_index_1_link, [0.051, -0.002, 0]]
  middle: [right_hand_middle_1_link, [0.051, -0.002, 0]]
