<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS's shared-memory segment is 512 kB by default, which is less than one raw frame, so
  frames are lost or late. This one holds ten at 1080p. The sender's segment is the one that counts:
  set FASTDDS_DEFAULT_PROFILES_FILE (on Jazzy, FASTRTPS_DEFAULT_PROFILES_FILE) to this file for the
  camera's driver too.

  This variant is for ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST, under which ROS 2 adds its own UDP.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>67108864</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="uav_detect" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
