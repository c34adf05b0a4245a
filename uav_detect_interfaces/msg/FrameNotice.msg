# FrameWindows holds this image, for a short while.

std_msgs/Header header  # The image's. A zero stamp is replaced by the time of receipt.
uint32 width
uint32 height
string image_topic
