# Inspire RH56DFQ: 12 joints a hand, of which six follow the others through linkages.
model: asset:unitree-hands/g1_29dof_rev_1_0_with_inspire_hand_DFQ.urdf
gains: [3, 0.1]
armature: 0.002

fingers: # each joint's angle when open and when closed, as Unitree's teleoperation scales them
  left_thumb_rotation: {L_thumb_proximal_yaw_joint: [-0.1, 1.3]}
  left_thumb_bend: {L_thumb_proximal_pitch_joint: [0, 0.5]}
  left_index: {L_index_proximal_joint: [0, 1.7]}
  left_middle: {L_middle_proximal_joint: [0, 1.7]}
  left_ring: {L_ring_proximal_joint: [0, 1.7]}
  left_pinky: {L_pinky_proximal_joint: [0, 1.7]}
  right_thumb_rotation: {R_thumb_proximal_yaw_joint: [-0.1, 1.3]}
  right_thumb_bend: {R_thumb_proximal_pitch_joint: [0, 0.5]}
  right_index: {R_index_proximal_joint: [0, 1.7]}
  right_middle: {R_middle_proximal_joint: [0, 1.7]}
  right_ring: {R_ring_proximal_joint: [0, 1.7]}
  right_pinky: {R_pinky_proximal_joint: [0, 1.7]}

grasp_point: [0.165, 0.045, 0]
fingertips: # of the right hand: a link, and a point in its frame
  thumb: [R_thumb_distal, [0.020, 0.012, -0.007]]
  index: [R_index_intermediate, [-0.001, 0.044, -0.005]]
  middle: [R_middle_intermediate, [-0.001, 0.048, -0.005]]
  ring: [R_ring_intermediate, [-0.001, 0.044, -0.005]]
  pinky: [R_pinky_intermediate, [0, 0.037, -0.005]]
