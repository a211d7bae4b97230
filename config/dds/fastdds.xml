<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS on loopback alone, and without shared memory, which a killed process would leave behind. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <maxInitialPeersRange>32</maxInitialPeersRange>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="loopback" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports><transport_id>loopback</transport_id></userTransports>
      <builtin>
        <metatrafficUnicastLocatorList><locator><udpv4><address>127.0.0.1</address></udpv4></locator></metatrafficUnicastLocatorList>
        <initialPeersList><locator><udpv4><address>127.0.0.1</address></udpv4></locator></initialPeersList>
      </builtin>
    </rtps>
  </participant>
  <data_writer profile_name="writer" is_default_profile="true">
    <qos><data_sharing><kind>OFF</kind></data_sharing></qos>
    <!-- A chunk that the socket dropped is sent again at the next heartbeat, by default after 3 s. -->
    <times><heartbeatPeriod><sec>0</sec><nanosec>20000000</nanosec></heartbeatPeriod></times>
    <topic><resourceLimitsQos><max_samples>0</max_samples><max_instances>0</max_instances><max_samples_per_instance>0</max_samples_per_instance></resourceLimitsQos></topic>
  </data_writer>
  <data_reader profile_name="reader" is_default_profile="true">
    <qos><data_sharing><kind>OFF</kind></data_sharing></qos>
    <topic><resourceLimitsQos><max_samples>0</max_samples><max_instances>0</max_instances><max_samples_per_instance>0</max_samples_per_instance></resourceLimitsQos></topic>
  </data_reader>
</profiles>
