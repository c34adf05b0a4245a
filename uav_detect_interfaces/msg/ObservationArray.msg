# Everything found in one image. There is one for each image processed, even if it is empty.

std_msgs/Header header  # The image's.
uint32 image_width
uint32 image_height
string image_topic      # Its name tells raw images from rectified ones.
string detector         # The model's file name and hash.
Observation[] observations
