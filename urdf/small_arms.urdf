<?xml version="1.0"?>
<!-- Two small six-joint arms, 0.4 m apart, facing +X. docs/guides/robots.md adds them as a robot. -->
<robot name="small_arms">
  <material name="shell"><color rgba="0.85 0.86 0.88 1"/></material>
  <material name="accent"><color rgba="0.9 0.45 0.1 1"/></material>
  <link name="world"/>

  <link name="left_base">
    <inertial>
      <origin xyz="0 0 0.03"/><mass value="1"/>
      <inertia ixx="0.0011" iyy="0.0011" izz="0.0017" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.03"/><geometry><box size="0.1 0.1 0.06"/></geometry><material name="accent"/></visual>
    <collision><origin xyz="0 0 0.03"/><geometry><box size="0.1 0.1 0.06"/></geometry></collision>
  </link>
  <joint name="left_mount" type="fixed">
    <parent link="world"/><child link="left_base"/><origin xyz="0 0.2 0"/>
  </joint>
  <link name="left_turret">
    <inertial>
      <origin xyz="0 0 0.03"/><mass value="0.4"/>
      <inertia ixx="0.00024" iyy="0.00024" izz="0.00024" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.03"/><geometry><box size="0.06 0.06 0.06"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.03"/><geometry><box size="0.06 0.06 0.06"/></geometry></collision>
  </link>
  <joint name="left_pan" type="revolute">
    <parent link="left_base"/><child link="left_turret"/><origin xyz="0 0 0.06"/>
    <axis xyz="0 0 1"/><limit lower="-2.6" upper="2.6" effort="20" velocity="5"/>
  </joint>
  <link name="left_upper_arm">
    <inertial>
      <origin xyz="0 0 0.14"/><mass value="0.5"/>
      <inertia ixx="0.0033" iyy="0.0033" izz="0.00013" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.14"/><geometry><box size="0.04 0.04 0.28"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.14"/><geometry><box size="0.04 0.04 0.28"/></geometry></collision>
  </link>
  <joint name="left_shoulder" type="revolute">
    <parent link="left_turret"/><child link="left_upper_arm"/><origin xyz="0 0 0.06"/>
    <axis xyz="0 1 0"/><limit lower="-1.6" upper="1.8" effort="20" velocity="5"/>
  </joint>
  <link name="left_forearm">
    <inertial>
      <origin xyz="0.11 0 0"/><mass value="0.3"/>
      <inertia ixx="6.1e-05" iyy="0.0012" izz="0.0012" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.11 0 0"/><geometry><box size="0.22 0.035 0.035"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.11 0 0"/><geometry><box size="0.22 0.035 0.035"/></geometry></collision>
  </link>
  <joint name="left_elbow" type="revolute">
    <parent link="left_upper_arm"/><child link="left_forearm"/><origin xyz="0 0 0.28"/>
    <axis xyz="0 1 0"/><limit lower="-1.4" upper="1.4" effort="20" velocity="5"/>
  </joint>
  <link name="left_wrist">
    <inertial>
      <origin xyz="0.02 0 0"/><mass value="0.1"/>
      <inertia ixx="1.5e-05" iyy="2.1e-05" izz="2.1e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.02 0 0"/><geometry><box size="0.04 0.03 0.03"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.02 0 0"/><geometry><box size="0.04 0.03 0.03"/></geometry></collision>
  </link>
  <joint name="left_wrist_pitch" type="revolute">
    <parent link="left_forearm"/><child link="left_wrist"/><origin xyz="0.24 0 0"/>
    <axis xyz="0 1 0"/><limit lower="-2" upper="2" effort="20" velocity="5"/>
  </joint>
  <link name="left_knuckle">
    <inertial>
      <origin xyz="0.015 0 0"/><mass value="0.1"/>
      <inertia ixx="1.5e-05" iyy="1.5e-05" izz="1.5e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.015 0 0"/><geometry><box size="0.03 0.03 0.03"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.015 0 0"/><geometry><box size="0.03 0.03 0.03"/></geometry></collision>
  </link>
  <joint name="left_wrist_yaw" type="revolute">
    <parent link="left_wrist"/><child link="left_knuckle"/><origin xyz="0.05 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-1.6" upper="1.6" effort="20" velocity="5"/>
  </joint>
  <link name="left_palm">
    <inertial>
      <origin xyz="0.01 0 0"/><mass value="0.1"/>
      <inertia ixx="7.5e-05" iyy="1.1e-05" izz="7.1e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.01 0 0"/><geometry><box size="0.02 0.09 0.03"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.01 0 0"/><geometry><box size="0.02 0.09 0.03"/></geometry></collision>
  </link>
  <joint name="left_wrist_roll" type="revolute">
    <parent link="left_knuckle"/><child link="left_palm"/><origin xyz="0.03 0 0"/>
    <axis xyz="1 0 0"/><limit lower="-2.8" upper="2.8" effort="20" velocity="5"/>
  </joint>
  <link name="left_jaw_a">
    <inertial>
      <origin xyz="0.03 0.004 0"/><mass value="0.02"/>
      <inertia ixx="7.7e-07" iyy="6.7e-06" izz="6.1e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.03 0.004 0"/><geometry><box size="0.06 0.008 0.02"/></geometry><material name="accent"/></visual>
    <collision><origin xyz="0.03 0.004 0"/><geometry><box size="0.06 0.008 0.02"/></geometry></collision>
  </link>
  <joint name="left_finger_a" type="prismatic">
    <parent link="left_palm"/><child link="left_jaw_a"/><origin xyz="0.02 0 0"/>
    <axis xyz="0 1 0"/><limit lower="0" upper="0.04" effort="20" velocity="5"/>
  </joint>
  <link name="left_jaw_b">
    <inertial>
      <origin xyz="0.03 -0.004 0"/><mass value="0.02"/>
      <inertia ixx="7.7e-07" iyy="6.7e-06" izz="6.1e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.03 -0.004 0"/><geometry><box size="0.06 0.008 0.02"/></geometry><material name="accent"/></visual>
    <collision><origin xyz="0.03 -0.004 0"/><geometry><box size="0.06 0.008 0.02"/></geometry></collision>
  </link>
  <joint name="left_finger_b" type="prismatic">
    <parent link="left_palm"/><child link="left_jaw_b"/><origin xyz="0.02 0 0"/>
    <axis xyz="0 -1 0"/><limit lower="0" upper="0.04" effort="20" velocity="5"/>
  </joint>

  <link name="right_base">
    <inertial>
      <origin xyz="0 0 0.03"/><mass value="1"/>
      <inertia ixx="0.0011" iyy="0.0011" izz="0.0017" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.03"/><geometry><box size="0.1 0.1 0.06"/></geometry><material name="accent"/></visual>
    <collision><origin xyz="0 0 0.03"/><geometry><box size="0.1 0.1 0.06"/></geometry></collision>
  </link>
  <joint name="right_mount" type="fixed">
    <parent link="world"/><child link="right_base"/><origin xyz="0 -0.2 0"/>
  </joint>
  <link name="right_turret">
    <inertial>
      <origin xyz="0 0 0.03"/><mass value="0.4"/>
      <inertia ixx="0.00024" iyy="0.00024" izz="0.00024" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.03"/><geometry><box size="0.06 0.06 0.06"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.03"/><geometry><box size="0.06 0.06 0.06"/></geometry></collision>
  </link>
  <joint name="right_pan" type="revolute">
    <parent link="right_base"/><child link="right_turret"/><origin xyz="0 0 0.06"/>
    <axis xyz="0 0 1"/><limit lower="-2.6" upper="2.6" effort="20" velocity="5"/>
  </joint>
  <link name="right_upper_arm">
    <inertial>
      <origin xyz="0 0 0.14"/><mass value="0.5"/>
      <inertia ixx="0.0033" iyy="0.0033" izz="0.00013" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.14"/><geometry><box size="0.04 0.04 0.28"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.14"/><geometry><box size="0.04 0.04 0.28"/></geometry></collision>
  </link>
  <joint name="right_shoulder" type="revolute">
    <parent link="right_turret"/><child link="right_upper_arm"/><origin xyz="0 0 0.06"/>
    <axis xyz="0 1 0"/><limit lower="-1.6" upper="1.8" effort="20" velocity="5"/>
  </joint>
  <link name="right_forearm">
    <inertial>
      <origin xyz="0.11 0 0"/><mass value="0.3"/>
      <inertia ixx="6.1e-05" iyy="0.0012" izz="0.0012" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.11 0 0"/><geometry><box size="0.22 0.035 0.035"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.11 0 0"/><geometry><box size="0.22 0.035 0.035"/></geometry></collision>
  </link>
  <joint name="right_elbow" type="revolute">
    <parent link="right_upper_arm"/><child link="right_forearm"/><origin xyz="0 0 0.28"/>
    <axis xyz="0 1 0"/><limit lower="-1.4" upper="1.4" effort="20" velocity="5"/>
  </joint>
  <link name="right_wrist">
    <inertial>
      <origin xyz="0.02 0 0"/><mass value="0.1"/>
      <inertia ixx="1.5e-05" iyy="2.1e-05" izz="2.1e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.02 0 0"/><geometry><box size="0.04 0.03 0.03"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.02 0 0"/><geometry><box size="0.04 0.03 0.03"/></geometry></collision>
  </link>
  <joint name="right_wrist_pitch" type="revolute">
    <parent link="right_forearm"/><child link="right_wrist"/><origin xyz="0.24 0 0"/>
    <axis xyz="0 1 0"/><limit lower="-2" upper="2" effort="20" velocity="5"/>
  </joint>
  <link name="right_knuckle">
    <inertial>
      <origin xyz="0.015 0 0"/><mass value="0.1"/>
      <inertia ixx="1.5e-05" iyy="1.5e-05" izz="1.5e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.015 0 0"/><geometry><box size="0.03 0.03 0.03"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.015 0 0"/><geometry><box size="0.03 0.03 0.03"/></geometry></collision>
  </link>
  <joint name="right_wrist_yaw" type="revolute">
    <parent link="right_wrist"/><child link="right_knuckle"/><origin xyz="0.05 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-1.6" upper="1.6" effort="20" velocity="5"/>
  </joint>
  <link name="right_palm">
    <inertial>
      <origin xyz="0.01 0 0"/><mass value="0.1"/>
      <inertia ixx="7.5e-05" iyy="1.1e-05" izz="7.1e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.01 0 0"/><geometry><box size="0.02 0.09 0.03"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.01 0 0"/><geometry><box size="0.02 0.09 0.03"/></geometry></collision>
  </link>
  <joint name="right_wrist_roll" type="revolute">
    <parent link="right_knuckle"/><child link="right_palm"/><origin xyz="0.03 0 0"/>
    <axis xyz="1 0 0"/><limit lower="-2.8" upper="2.8" effort="20" velocity="5"/>
  </joint>
  <link name="right_jaw_a">
    <inertial>
      <origin xyz="0.03 0.004 0"/><mass value="0.02"/>
      <inertia ixx="7.7e-07" iyy="6.7e-06" izz="6.1e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.03 0.004 0"/><geometry><box size="0.06 0.008 0.02"/></geometry><material name="accent"/></visual>
    <collision><origin xyz="0.03 0.004 0"/><geometry><box size="0.06 0.008 0.02"/></geometry></collision>
  </link>
  <joint name="right_finger_a" type="prismatic">
    <parent link="right_palm"/><child link="right_jaw_a"/><origin xyz="0.02 0 0"/>
    <axis xyz="0 1 0"/><limit lower="0" upper="0.04" effort="20" velocity="5"/>
  </joint>
  <link name="right_jaw_b">
    <inertial>
      <origin xyz="0.03 -0.004 0"/><mass value="0.02"/>
      <inertia ixx="7.7e-07" iyy="6.7e-06" izz="6.1e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.03 -0.004 0"/><geometry><box size="0.06 0.008 0.02"/></geometry><material name="accent"/></visual>
    <collision><origin xyz="0.03 -0.004 0"/><geometry><box size="0.06 0.008 0.02"/></geometry></collision>
  </link>
  <joint name="right_finger_b" type="prismatic">
    <parent link="right_palm"/><child link="right_jaw_b"/><origin xyz="0.02 0 0"/>
    <axis xyz="0 -1 0"/><limit lower="0" upper="0.04" effort="20" velocity="5"/>
  </joint>
</robot>
