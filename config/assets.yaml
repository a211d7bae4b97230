# Third-party files, pinned by source and checksum. None is part of this repository; docs/setup.md explains the keys.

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
