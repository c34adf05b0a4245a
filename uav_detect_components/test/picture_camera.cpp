#include <chrono>
#include <fstream>
#include <memory>
#include <string>

#include <rclcpp/rclcpp.hpp>
#include <rclcpp_components/register_node_macro.hpp>
#include <sensor_msgs/msg/image.hpp>

namespace uav_detect
{

/// Publishes a file of raw bgr8 frames at 30 Hz, over and over, each stamped as it is sent.
class PictureCamera : public rclcpp::Node
{
public:
  explicit PictureCamera(const rclcpp::NodeOptions & options)
  : Node("camera", options),
    file_(declare_parameter<std::string>("file"), std::ios::binary),
    width_(declare_parameter<int>("width")),
    height_(declare_parameter<int>("height")),
    images_(create_publisher<sensor_msgs::msg::Image>("image_raw", 5)),
    timer_(create_wall_timer(std::chrono::microseconds(33333), [this] {shoot();})) {}

private:
  void shoot()
  {
    auto image = std::make_unique<sensor_msgs::msg::Image>();
    image->set__encoding("bgr8").set__width(width_).set__height(height_).set__step(3 * width_);
    image->data.resize(image->step * height_);
    if (file_.peek() == std::ifstream::traits_type::eof()) {
      file_.clear();
      file_.seekg(0);
    }
    file_.read(reinterpret_cast<char *>(image->data.data()), image->data.size());
    image->header.set__frame_id("camera_optical").set__stamp(now());
    images_->publish(std::move(image));
  }

  std::ifstream file_;
  int width_;
  int height_;
  rclcpp::Publisher<sensor_msgs::msg::Image>::SharedPtr images_;
  rclcpp::TimerBase::SharedPtr timer_;
};

}  // namespace uav_detect

RCLCPP_COMPONENTS_REGISTER_NODE(uav_detect::PictureCamera)
