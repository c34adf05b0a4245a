# One drone in the camera's optical frame: x right, y down, z forward. Units are SI.

uint32 id
bool measured  # False for a prediction through a miss.

geometry_msgs/Point position    # The centre of the airframe's bounding box.
geometry_msgs/Vector3 velocity  # Relative to the camera, or to world_frame where that is set.
float64[36] covariance          # Of position and then velocity, row by row.

bool has_orientation
geometry_msgs/Quaternion orientation  # x forward and z up. Yaw is known up to a quarter turn.

Observation observation
