# One drone in one image. Pixel centres lie on whole numbers.

uint32 id        # The same for one drone over time, from 1.
float64 score    # 0 to 1.
bool measured    # False for a prediction through a miss.

float64 left
float64 top
float64 width
float64 height
float64 box_sigma  # Of the width, as a share of it. 0 where the detector does not say.

# What the network says beyond the box. Empty where it gives boxes alone. Otherwise:
#  0, 1     the pixel of the airframe's centre
#  2        scale: pixels along a row that the mean of its width and length spans at its range
#  3, 4, 5  its up axis, where z is along the ray to it and x is along the image's rows
#  6        yaw about that axis in radians, up to a quarter turn
#  7 to 10  standard deviations: of the centre, of the scale as a share, of up, and of yaw
float64[<=11] appearance
