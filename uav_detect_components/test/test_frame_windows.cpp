#include <gtest/gtest.h>

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

#include "uav_detect/frame_windows.hpp"

namespace
{

using namespace std::chrono_literals;
using sensor_msgs::msg::Image;
using uav_detect_interfaces::msg::FrameNotice;
using uav_detect_interfaces::srv::GetWindows;

class FrameWindowsTest : public testing::Test
{
protected:
  static void SetUpTestSuite() {rclcpp::init(0, nullptr);}
  static void TearDownTestSuite() {rclcpp::shutdown();}

  void SetUp() override
  {
    auto options = rclcpp::NodeOptions().use_intra_process_comms(true);
    camera = std::make_shared<rclcpp::Node>("camera", options);
    images = camera->create_publisher<Image>("image", rclcpp::SensorDataQoS());
    notices = camera->create_subscription<FrameNotice>(
      "frame_windows/frames", 10, [this](const FrameNotice & notice) {heard.push_back(notice);});
    client = camera->create_client<GetWindows>("frame_windows/get_windows");
    node = std::make_shared<uav_detect::FrameWindows>(
      options.append_parameter_override("frames_kept", 2));
    executor.add_node(camera);
    executor.add_node(node->get_node_base_interface());
    ASSERT_TRUE(until([this] {return connected();}));
  }

  bool connected() {return images->get_subscription_count() > 0 && client->service_is_ready();}

  bool until(const std::function<bool()> & done)
  {
    const auto deadline = std::chrono::steady_clock::now() + 30s;
    while (!done() && std::chrono::steady_clock::now() < deadline) {
      executor.spin_once(10ms);
    }
    return done();
  }

  /// Returns the pixel's address, which stays good for as long as the frame is held.
  std::uint8_t * shoot(int second)
  {
    auto image = std::make_unique<Image>();
    image->header.stamp.sec = second;
    image->set__encoding("mono8").set__width(1).set__height(1).set__step(1);
    image->data = {static_cast<std::uint8_t>(second)};
    std::uint8_t * pixel = image->data.data();
    const auto before = heard.size();
    images->publish(std::move(image));
    EXPECT_TRUE(until([&] {return heard.size() > before;}));
    return pixel;
  }

  GetWindows::Response ask(int second, unsigned side = 1)
  {
    auto request = std::make_shared<GetWindows::Request>();
    request->stamp.sec = second;
    request->windows.emplace_back().set__width(side).set__height(1).set__out_width(1)
    .set__out_height(1);
    auto future = client->async_send_request(request);
    EXPECT_TRUE(until([&] {return future.wait_for(0s) == std::future_status::ready;}));
    return *future.get();
  }

  rclcpp::executors::SingleThreadedExecutor executor;
  rclcpp::Node::SharedPtr camera;
  std::shared_ptr<uav_detect::FrameWindows> node;
  rclcpp::Publisher<Image>::SharedPtr images;
  rclcpp::Subscription<FrameNotice>::SharedPtr notices;
  rclcpp::Client<GetWindows>::SharedPtr client;
  std::vector<FrameNotice> heard;
};

TEST_F(FrameWindowsTest, keeps_the_last_few_frames_and_says_when_one_has_expired)
{
  for (const int second : {1, 2, 3}) {
    shoot(second);
  }
  EXPECT_EQ(heard.back().header.stamp.sec, 3);
  EXPECT_EQ(heard.back().image_topic, "/image");
  EXPECT_EQ(ask(1).status, GetWindows::Response::EXPIRED);
  EXPECT_EQ(ask(2).pixels, std::vector<std::uint8_t>(3, 2));
}

TEST_F(FrameWindowsTest, holds_the_cameras_own_buffer_and_not_a_copy)
{
  *shoot(1) = 77;
  EXPECT_EQ(ask(1).pixels, std::vector<std::uint8_t>(3, 77));
}

TEST_F(FrameWindowsTest, refuses_a_bad_request_and_goes_on)
{
  shoot(1);
  EXPECT_EQ(ask(1, 0).status, GetWindows::Response::REFUSED);
  EXPECT_EQ(ask(1).status, GetWindows::Response::OK);
}

TEST_F(FrameWindowsTest, lets_go_of_its_frames_and_works_again_after_cleanup)
{
  shoot(1);
  node->deactivate();
  EXPECT_EQ(node->cleanup().label(), "unconfigured");
  EXPECT_TRUE(until([this] {return images->get_subscription_count() == 0;}));
  node->configure();
  node->activate();
  ASSERT_TRUE(until([this] {return connected();}));
  shoot(2);
  EXPECT_EQ(ask(1).status, GetWindows::Response::EXPIRED);
  EXPECT_EQ(ask(2).status, GetWindows::Response::OK);
}

}  // namespace
