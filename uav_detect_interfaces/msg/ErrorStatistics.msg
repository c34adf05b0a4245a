# Since the start or the last reset. Lengths are in metres. A figure that no frame gives is NaN.

std_msgs/Header header  # The latest image's.
uint32 frames
uint32 frames_in_view   # With valid truth inside the image.
uint32 frames_scored    # With both an estimate and the truth.
float64 capture_rate    # The share of frames in view that were measured.

geometry_msgs/Vector3 rms  # Side, height, depth.
float64 rms_mean
float64 rms_distance
geometry_msgs/Vector3 bias
float64 coverage_95        # The share of truths inside the claimed 95 % region.

float64 latency  # Seconds from an image's stamp to its targets' arrival: the recent median.
