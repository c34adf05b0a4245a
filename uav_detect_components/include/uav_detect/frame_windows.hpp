#ifndef UAV_DETECT__FRAME_WINDOWS_HPP_
#define UAV_DETECT__FRAME_WINDOWS_HPP_

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include <diagnostic_msgs/msg/diagnostic_array.hpp>
#include <image_transport/image_transport.hpp>
#include <rclcpp/rclcpp.hpp>
#include <rclcpp_lifecycle/lifecycle_node.hpp>
#include <uav_detect_interfaces/msg/frame_notice.hpp>
#include <uav_detect_interfaces/srv/get_windows.hpp>

namespace uav_detect
{

/// Holds a camera's last few frames in the camera's own process, and hands out crops of them.
class FrameWindows : public rclcpp_lifecycle::LifecycleNode
{
public:
  explicit FrameWindows(const rclcpp::NodeOptions & options);
  ~FrameWindows() override;

  CallbackReturn on_configure(const rclcpp_lifecycle::State &) override;
  CallbackReturn on_activate(const rclcpp_lifecycle::State &) override;
  CallbackReturn on_deactivate(const rclcpp_lifecycle::State &) override;
  CallbackReturn on_cleanup(const rclcpp_lifecycle::State &) override;
  CallbackReturn on_shutdown(const rclcpp_lifecycle::State &) override;

private:
  using Image = sensor_msgs::msg::Image;
  using FrameNotice = uav_detect_interfaces::msg::FrameNotice;
  using GetWindows = uav_detect_interfaces::srv::GetWindows;

  void watch();
  void match_publisher();
  void stop_listening();
  void take(const Image::ConstSharedPtr & image);
  void answer(const GetWindows::Request & request, GetWindows::Response & response);

  bool autostart_;
  bool active_{false};
  std::string topic_;
  std::string transport_;
  std::size_t kept_{0};
  std::optional<rclcpp::ReliabilityPolicy> reliability_;

  // Jazzy's image_transport takes only a plain node, which needs an executor of its own.
  rclcpp::Node::SharedPtr listener_;
  rclcpp::Executor::SharedPtr executor_;
  std::thread spinner_;
  std::atomic<bool> spinning_{false};
  image_transport::Subscriber images_;

  std::mutex mutex_;
  std::deque<std::pair<builtin_interfaces::msg::Time, Image::ConstSharedPtr>> frames_;
  std::atomic<std::uint64_t> received_{0};
  std::atomic<std::uint64_t> expired_{0};
  std::uint64_t reported_{0};
  unsigned watches_{0};

  rclcpp::Publisher<FrameNotice>::SharedPtr notices_;
  rclcpp::Publisher<diagnostic_msgs::msg::DiagnosticArray>::SharedPtr diagnostics_;
  rclcpp::Service<GetWindows>::SharedPtr service_;
  rclcpp::TimerBase::SharedPtr watcher_;
};

}  // namespace uav_detect

#endif  // UAV_DETECT__FRAME_WINDOWS_HPP_
