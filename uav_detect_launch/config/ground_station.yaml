# A camera on one drone, watching another under motion capture. Copy this, edit it, and pass it as
# params:=FILE or --params FILE. Files named here are relative to this one. docs/settings.md lists
# every setting.
/**:
  ros__parameters:
    # The target's size sets the range: a preset, or a YAML file of width, length and height.
    airframe: ardrone2

    # Raise this if birds or furniture get tracks; lower it if the drone does not.
    min_score: 0.5
    # Seconds for which TF goes on after the target was last seen.
    max_coast: 0.5

    # Needed only where there are more than two rigid bodies, or TF does not name the camera's.
    # tracker_body: tracker
    # target_body: target

    # Where the camera is on the tracker, if TF does not say: x, y, z, qx, qy, qz, qw. This one
    # looks forward from 19 cm ahead of the centre. `uav-detect calibrate` measures it.
    # camera_mount: [0.191, 0.0, 0.0, 0.5, -0.5, 0.5, -0.5]

    # For a controller: filter in the world's frame, and predict TF and odometry to the present.
    # world_frame: vicon/world
    # predict_to_now: true
