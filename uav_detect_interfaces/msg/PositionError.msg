# The main target's estimate less the truth, in metres, for an image that has both.

std_msgs/Header header       # The image's.
geometry_msgs/Vector3 error  # Side, height, depth.
float64 distance
bool measured                # False where the estimate was a prediction.
