# Every drone in one image. A drone that is lost is absent.

std_msgs/Header header  # The image's.
uint32 main_id          # 0 while there is no main target.
Target[] targets
