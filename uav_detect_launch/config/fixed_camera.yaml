# A camera on a tripod, watching one drone under motion capture.
/**:
  ros__parameters:
    airframe: crazyflie2

    # The optical frame in the motion capture's world: x, y, z, qx, qy, qz, qw. This one stands 1 m
    # above the origin and looks along x. `uav-detect calibrate` measures it.
    camera_pose: [0.0, 0.0, 1.0, 0.5, -0.5, 0.5, -0.5]

    # Seconds added to each image's stamp: negative for video that is stamped late.
    time_offset: 0.0
