rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 4174000000
  files:
  - duration:
      nanoseconds: 4174000000
    message_count: 1077
    path: flight.mcap
    starting_time:
      nanoseconds_since_epoch: 1700000000000000000
  message_count: 1077
  relative_file_paths:
  - flight.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1700000000000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 1
    topic_metadata:
      name: /tf_static
      offered_qos_profiles:
      - avoid_ros_namespace_conventions: false
        deadline:
          nsec: 854775807
          sec: 9223372036
        depth: 10
        durability: transient_local
        history: keep_last
        lifespan:
          nsec: 854775807
          sec: 9223372036
        liveliness: automatic
        liveliness_lease_duration:
          nsec: 854775807
          sec: 9223372036
        reliability: reliable
      serialization_format: cdr
      type: tf2_msgs/msg/TFMessage
      type_description_hash: 
        RIHS01_e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087
  - message_count: 418
    topic_metadata:
      name: /vicon/tracker/tracker
      offered_qos_profiles:
      - avoid_ros_namespace_conventions: false
        deadline:
          nsec: 854775807
          sec: 9223372036
        depth: 10
        durability: volatile
        history: keep_last
        lifespan:
          nsec: 854775807
          sec: 9223372036
        liveliness: automatic
        liveliness_lease_duration:
          nsec: 854775807
          sec: 9223372036
        reliability: reliable
      serialization_format: cdr
      type: geometry_msgs/msg/TransformStamped
      type_description_hash: 
        RIHS01_0a241f87d04668d94099cbb5ba11691d5ad32c2f29682e4eb5653424bd275206
  - message_count: 418
    topic_metadata:
      name: /vicon/target/target
      offered_qos_profiles:
      - avoid_ros_namespace_conventions: false
        deadline:
          nsec: 854775807
          sec: 9223372036
        depth: 10
        durability: volatile
        history: keep_last
        lifespan:
          nsec: 854775807
          sec: 9223372036
        liveliness: automatic
        liveliness_lease_duration:
          nsec: 854775807
          sec: 9223372036
        reliability: reliable
      serialization_format: cdr
      type: geometry_msgs/msg/TransformStamped
      type_description_hash: 
        RIHS01_0a241f87d04668d94099cbb5ba11691d5ad32c2f29682e4eb5653424bd275206
  - message_count: 120
    topic_metadata:
      name: /camera/camera_info
      offered_qos_profiles:
      - avoid_ros_namespace_conventions: false
        deadline:
          nsec: 854775807
          sec: 9223372036
        depth: 10
        durability: volatile
        history: keep_last
        lifespan:
          nsec: 854775807
          sec: 9223372036
        liveliness: automatic
        liveliness_lease_duration:
          nsec: 854775807
          sec: 9223372036
        reliability: reliable
      serialization_format: cdr
      type: sensor_msgs/msg/CameraInfo
      type_description_hash: 
        RIHS01_b3dfd68ff46c9d56c80fd3bd4ed22c7a4ddce8c8348f2f59c299e73118e7e275
  - message_count: 120
    topic_metadata:
      name: /camera/image_raw/compressed
      offered_qos_profiles:
      - avoid_ros_namespace_conventions: false
        deadline:
          nsec: 854775807
          sec: 9223372036
        depth: 10
        durability: volatile
        history: keep_last
        lifespan:
          nsec: 854775807
          sec: 9223372036
        liveliness: automatic
        liveliness_lease_duration:
          nsec: 854775807
          sec: 9223372036
        reliability: reliable
      serialization_format: cdr
      type: sensor_msgs/msg/CompressedImage
      type_description_hash: 
        RIHS01_15640771531571185e2efc8a100baf923961a4d15d5569652e6cb6691e8e371a
  version: 9
