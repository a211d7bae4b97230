# Third-party files, pinned by source and checksum. None is part of this repository; CONTRIBUTING.md explains the keys.

ros2-runtime:
  summary: ROS 2 Jazzy for Python, from NVIDIA's Isaac Sim bridge
  licence: NVIDIA Omniverse licence; the ROS 2 packages in it keep their open-source licences
  redistributable: false
  wheel:
    requirement: isaacsim-ros2==6.2.0.0
    sha256:
      - 34910c880e452528f5771e0f31673b08703e522f2d09cdb173216be7cd89844f # x86-64
      - 9a8df6bce3ba75e37288ec2c6bae429422582e491fa86c687d80d3cf49d19e35 # aarch64
  root: isaacsim/exts/isaacsim.ros2.core/jazzy
  files: [lib/*, rclpy/*, share/*]
  exclude: [lib/libssl.*, lib/libcrypto.*] # old copies, which would shadow the system's

holosoma:
  summary: Unitree G1 and Booster T1 models and sample motions, from Amazon FAR's Holosoma
  licence: Apache-2.0
  wheel:
    requirement: holosoma==0.0.3
    sha256: [1c007c27dbf130c04533af6052649d88da32eaa9b54e69c6d39009e979a2312f]
  root: holosoma/data
  files: [robots/g1/*, robots/t1/*, motions/g1_29dof/*, scene_objects/boxes/*]

holosoma-policies:
  summary: motion-tracking and walking policies, from Amazon FAR's Holosoma
  licence: Apache-2.0
  wheel:
    requirement: holosoma-inference==0.1.3
    sha256: [3c11fd4595bc82921d4c44f77357667828761548c1ce74782ea77937b2ab0ef7]
  root: holosoma_inference/models
  files: ["*.onnx"]

twist2:
  summary: a general motion tracker for the G1, from Amazon FAR's TWIST2
  licence: MIT
  github:
    name: amazon-far/TWIST2
    revision: d5c7108e9ef82d1b8770e5b692f27a1294f3aa8a
    sha256: 4351e10aeff44cb1bad8d75f1842933df171fc9ae8a7ba53b2bf1374f7486c97
  root: assets/ckpts
  files: [twist2_1017_20k.onnx]

wbc-mjlab:
  summary: a general motion tracker for the G1 that also gets up from the floor, from wbc-mjlab
  licence: Apache-2.0
  github:
    name: wbc-mjlab/wbc-g1-deploy
    revision: 1ab6e6368005ae100a728d694df19c5991063f94
    sha256: 175c757a192f18f4a0856c8dc75a3632af6be26f588891f584e1d907558fe552
  root: config/policy/wbc/params
  files: [config.yaml, policy.onnx]

wbc-mjlab-flip:
  summary: a flip of the G1, from wbc-mjlab
  licence: Apache-2.0; its makers name BONES-SEED, which has its own licence, as the source of their flips
  redistributable: false
  github:
    name: wbc-mjlab/wbc-g1-deploy
    revision: 1ab6e6368005ae100a728d694df19c5991063f94
    sha256: 858aa9d221c6736bd2cb1e25c3dc16012816b61173b95c4a5e87bde70835f668
  root: config/clips
  files: [flip_01.npz]

robosuite:
  summary: the meshes and textures that robosuite demonstrations name, and three such demonstrations
  licence: MIT
  wheel:
    requirement: robosuite==1.4.1
    sha256: [62587cd5888d9d3d813f3ffcc7017f6f77efa618952527a0b9bb139ffd0a3741]
  root: robosuite/models/assets
  files: ["*"]

openarm:
  summary: OpenArm v1 and its collision meshes, from HandUMI
  licence: Apache-2.0
  github:
    name: robonet-ai/handumi-sw
    revision: 4f4f798a64dcef316e0125690a825b4e8f9bccff
    sha256: 2793b7da67c79ee46353ce3f381c373f388afdd56acff9219381ceb10a003cc0
  root: assets/openarm
  files:
    - openarm_description/assets/end_effector/parallel_link/meshes/collision/finger.stl
    - openarm_description/assets/robot/openarm_v1.0/mesh/arm/collision/link0_symp.stl
    - openarm_description/assets/robot/openarm_v1.0/mesh/arm/collision/link1_symp.stl
    - openarm_description/assets/robot/openarm_v1.0/mesh/arm/collision/link2_symp.stl
    - openarm_description/assets/robot/openarm_v1.0/mesh/arm/collision/link3_symp.stl
    - openarm_description/assets/robot/openarm_v1.0/mesh/arm/collision/link4_symp.stl
    - openarm_description/assets/robot/openarm_v1.0/mesh/arm/collision/link5_symp.stl
    - openarm_description/assets/robot/openarm_v1.0/mesh/arm/collision/link6_symp.stl
    - openarm_description/assets/robot/openarm_v1.0/mesh/arm/collision/link7_symp.stl
    - openarm_description/assets/robot/openarm_v1.0/mesh/body/collision/body_link0_symp.stl
    - urdf/openarm_v1.urdf

piper:
  summary: a pair of AgileX Pipers, from HandUMI
  licence: Apache-2.0
  github:
    name: robonet-ai/handumi-sw
    revision: 4f4f798a64dcef316e0125690a825b4e8f9bccff
    sha256: 57eb6a6402df3165339ed9e11a18aeafdbf7c5c72d49b244fc4d1dd5bcf98410
  root: assets/piper
  files:
    - meshes/base_link.STL
    - meshes/gripper_base.STL
    - meshes/link1.STL
    - meshes/link2.STL
    - meshes/link3.STL
    - meshes/link4.STL
    - meshes/link5.STL
    - meshes/link6.STL
    - meshes/link7.STL
    - meshes/link8.STL
    - piper.urdf

trlc-dk1:
  summary: a pair of TRLC-DK1 arms, from HandUMI
  licence: Apache-2.0
  github:
    name: robonet-ai/handumi-sw
    revision: 4f4f798a64dcef316e0125690a825b4e8f9bccff
    sha256: 3c34355cf4afd3d26375d9c595bdbfe92f5a6ddee5c8e45e6df690c9caddb57f
  root: assets/trlc-dk1
  files:
    - TRLC-DK1-Bimanual.urdf
    - meshes/collision/base_link.stl
    - meshes/collision/finger_left.stl
    - meshes/collision/finger_right.stl
    - meshes/collision/link1-2.stl
    - meshes/collision/link2-3.stl
    - meshes/collision/link3-4.stl
    - meshes/collision/link4-5.stl
    - meshes/collision/link5-6.stl
    - meshes/collision/link6-7.stl
    - meshes/visual/base_link.glb
    - meshes/visual/finger_left.glb
    - meshes/visual/finger_right.glb
    - meshes/visual/link1-2.glb
    - meshes/visual/link2-3.glb
    - meshes/visual/link3-4.glb
    - meshes/visual/link4-5.glb
    - meshes/visual/link5-6.glb
    - meshes/visual/link6-7.glb

axol:
  summary: Almond's Axol, from HandUMI
  licence: Apache-2.0
  github:
    name: robonet-ai/handumi-sw
    revision: 4f4f798a64dcef316e0125690a825b4e8f9bccff
    sha256: 15aa0d5c9430561c8cf4361280f7327b1f46b2593dc9201d695db6367d3aef57
  root: assets/axol/urdf
  files:
    - axol.urdf
    - meshes/Base.stl
    - meshes/Left_E1.stl
    - meshes/Left_E2.stl
    - meshes/Left_Gripper.stl
    - meshes/Left_S2.stl
    - meshes/Left_S3.stl
    - meshes/Left_W0.stl
    - meshes/Left_W1.stl
    - meshes/Left_W2.stl
    - meshes/Right_E1.stl
    - meshes/Right_E2.stl
    - meshes/Right_Gripper.stl
    - meshes/Right_S2.stl
    - meshes/Right_S3.stl
    - meshes/Right_W0.stl
    - meshes/Right_W1.stl
    - meshes/Right_W2.stl
    - meshes/S1.stl

yam:
  summary: a pair of I2RT YAM arms, from HandUMI
  licence: MIT
  github:
    name: robonet-ai/handumi-sw
    revision: 4f4f798a64dcef316e0125690a825b4e8f9bccff
    sha256: 7e0bcac5d59b6ca3d32cf9a952ec0053a58af1daaa98e34a7cfe7bba96683071
  root: assets/yam
  files:
    - LICENSE.i2rt
    - meshes/arm/base.stl
    - meshes/arm/link1.stl
    - meshes/arm/link2_arm.stl
    - meshes/arm/link2_elbow.stl
    - meshes/arm/link2_motor.stl
    - meshes/arm/link3_arm.stl
    - meshes/arm/link3_elbow.stl
    - meshes/arm/link4.stl
    - meshes/arm/link5.stl
    - meshes/gripper/gripper.stl
    - meshes/gripper/tip_left.stl
    - meshes/gripper/tip_right.stl
    - yam_bimanual.urdf

handumi-tools:
  summary: controller-to-TCP calibrations, from HandUMI
  licence: Apache-2.0
  github:
    name: robonet-ai/handumi-sw
    revision: 4f4f798a64dcef316e0125690a825b4e8f9bccff
    sha256: 44d2ac91681331d1ae6c614d80185ef5b847ad43b9f999ce8ef61f256743b3e3
  root: configs/calibration
  files:
    - meta_controller_tcp.yaml
    - pico_controller_tcp.yaml

unitree-hands:
  summary: the G1's Dex3 and Inspire hands, from Unitree
  licence: BSD-3-Clause
  github:
    name: unitreerobotics/unitree_ros
    revision: d6f13aad60320ce1d60a07b82a76b5a553f2a0a9
    sha256: 344c59e8e721cdd8cab366a332d6903a3d01ecad1c51b3c82e4f5aa242d717db
  root: robots/g1_description
  files: [
    g1_29dof_rev_1_0_with_inspire_hand_DFQ.urdf, g1_29dof_with_hand_rev_1_0.urdf, meshes/L_hand_base_link.STL,
    meshes/Link11_L.STL, meshes/Link11_R.STL, meshes/Link12_L.STL, meshes/Link12_R.STL, meshes/Link13_L.STL,
    meshes/Link13_R.STL, meshes/Link14_L.STL, meshes/Link14_R.STL, meshes/Link15_L.STL, meshes/Link15_R.STL,
    meshes/Link16_L.STL, meshes/Link16_R.STL, meshes/Link17_L.STL, meshes/Link17_R.STL, meshes/Link18_L.STL,
    meshes/Link18_R.STL, meshes/Link19_L.STL, meshes/Link19_R.STL, meshes/Link20_L.STL, meshes/Link20_R.STL,
    meshes/Link21_L.STL, meshes/Link21_R.STL, meshes/Link22_L.STL, meshes/Link22_R.STL, meshes/R_hand_base_link.STL,
    meshes/left_hand_index_0_link.STL, meshes/left_hand_index_1_link.STL, meshes/left_hand_middle_0_link.STL,
    meshes/left_hand_middle_1_link.STL, meshes/left_hand_palm_link.STL, meshes/left_hand_thumb_0_link.STL,
    meshes/left_hand_thumb_1_link.STL, meshes/left_hand_thumb_2_link.STL, meshes/right_hand_index_0_link.STL,
    meshes/right_hand_index_1_link.STL, meshes/right_hand_middle_0_link.STL, meshes/right_hand_middle_1_link.STL,
    meshes/right_hand_palm_link.STL, meshes/right_hand_thumb_0_link.STL, meshes/right_hand_thumb_1_link.STL,
    meshes/right_hand_thumb_2_link.STL]

wuji-hands:
  summary: the Wuji hands for the G1, from CoordEx
  licence: none stated
  redistributable: false
  github:
    name: Skevinci/coordex
    revision: 9a5dfe0f52efd2624507f8cc9ed117aef6ef7472
    sha256: b72a501822d0bb41fc6d0611e85d09a536e5dd4f7face3d21ee2405b38bcc206
  root: source/coordex/coordex/assets/g1_wuji
  files: [
    g1_wuji.urdf, meshes/left/left_finger1_link1.STL, meshes/left/left_finger1_link2.STL,
    meshes/left/left_finger1_link3.STL, meshes/left/left_finger1_link4.STL, meshes/left/left_finger1_tip_link.STL,
    meshes/left/left_finger2_link1.STL, meshes/left/left_finger2_link2.STL, meshes/left/left_finger2_link3.STL,
    meshes/left/left_finger2_link4.STL, meshes/left/left_finger2_tip_link.STL, meshes/left/left_finger3_link1.STL,
    meshes/left/left_finger3_link2.STL, meshes/left/left_finger3_link3.STL, meshes/left/left_finger3_link4.STL,
    meshes/left/left_finger3_tip_link.STL, meshes/left/left_finger4_link1.STL, meshes/left/left_finger4_link2.STL,
    meshes/left/left_finger4_link3.STL, meshes/left/left_finger4_link4.STL, meshes/left/left_finger4_tip_link.STL,
    meshes/left/left_finger5_link1.STL, meshes/left/left_finger5_link2.STL, meshes/left/left_finger5_link3.STL,
    meshes/left/left_finger5_link4.STL, meshes/left/left_finger5_tip_link.STL, meshes/left/left_palm_link.STL,
    meshes/right/right_finger1_link1.STL, meshes/right/right_finger1_link2.STL,
    meshes/right/right_finger1_link3.STL, meshes/right/right_finger1_link4.STL,
    meshes/right/right_finger1_tip_link.STL, meshes/right/right_finger2_link1.STL,
    meshes/right/right_finger2_link2.STL, meshes/right/right_finger2_link3.STL,
    meshes/right/right_finger2_link4.STL, meshes/right/right_finger2_tip_link.STL,
    meshes/right/right_finger3_link1.STL, meshes/right/right_finger3_link2.STL,
    meshes/right/right_finger3_link3.STL, meshes/right/right_finger3_link4.STL,
    meshes/right/right_finger3_tip_link.STL, meshes/right/right_finger4_link1.STL,
    meshes/right/right_finger4_link2.STL, meshes/right/right_finger4_link3.STL,
    meshes/right/right_finger4_link4.STL, meshes/right/right_finger4_tip_link.STL,
    meshes/right/right_finger5_link1.STL, meshes/right/right_finger5_link2.STL,
    meshes/right/right_finger5_link3.STL, meshes/right/right_finger5_link4.STL,
    meshes/right/right_finger5_tip_link.STL, meshes/right/right_palm_link.STL]

sonic-release:
  summary: NVIDIA's SONIC whole-body controller, first release
  licence: NVIDIA Open Model License
  redistributable: false
  huggingface: {name: nvidia/GEAR-SONIC, revision: main} # not pinned; each trace has the hashes of what it used
  files: [observation_config.yaml, model_encoder.onnx, model_decoder.onnx]

sonic-v1_1:
  summary: NVIDIA's SONIC whole-body controller, version 1.1
  licence: NVIDIA Open Model License
  redistributable: false
  huggingface: {name: nvidia/GEAR-SONIC, revision: main} # not pinned; each trace has the hashes of what it used
  root: sonic_v1_1
  files: [observation_config.yaml, model_encoder.onnx, model_decoder.onnx]

sonic-low_latency:
  summary: NVIDIA's SONIC whole-body controller, low-latency model
  licence: NVIDIA Open Model License
  redistributable: false
  huggingface: {name: nvidia/GEAR-SONIC, revision: main} # not pinned; each trace has the hashes of what it used
  root: low_latency
  files: [observation_config.yaml, model_encoder.onnx, model_decoder.onnx]
