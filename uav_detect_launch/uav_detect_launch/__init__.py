"""What the launch files share. `ros2 launch` runs this, so it needs nothing beyond ROS 2."""
