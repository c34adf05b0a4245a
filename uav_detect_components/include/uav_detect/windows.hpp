#ifndef UAV_DETECT__WINDOWS_HPP_
#define UAV_DETECT__WINDOWS_HPP_

#include <cstdint>
#include <vector>

#include <sensor_msgs/msg/image.hpp>
#include <uav_detect_interfaces/msg/window.hpp>

namespace uav_detect
{

using Window = uav_detect_interfaces::msg::Window;

/// The windows' pixels in bgr8, one after another. Parts beyond the image are mid grey.
/// Only the pixels inside the windows are read or converted, except of 16-bit images.
/// \throws std::exception for a malformed image, or a request past the limits.
std::vector<std::uint8_t> cut_windows(
  const sensor_msgs::msg::Image::ConstSharedPtr & image, const std::vector<Window> & windows);

}  // namespace uav_detect

#endif  // UAV_DETECT__WINDOWS_HPP_
