#include "uav_detect/frame_windows.hpp"

#include <algorithm>
#include <chrono>
#include <memory>

#include <rclcpp_components/register_node_macro.hpp>

#include "uav_detect/windows.hpp"

namespace uav_detect
{
namespace
{

using namespace std::chrono_literals;
using diagnostic_msgs::msg::DiagnosticArray;
using diagnostic_msgs::msg::DiagnosticStatus;
using rcl_interfaces::msg::ParameterDescriptor;

constexpr auto kWatchPeriod = 200ms;
constexpr unsigned kWatchesPerReport = 5;
constexpr std::size_t kDepth = 10;

ParameterDescriptor described(const std::string & text)
{
  return ParameterDescriptor().set__description(text);
}

diagnostic_msgs::msg::KeyValue figure(const std::string & key, std::uint64_t value)
{
  return diagnostic_msgs::msg::KeyValue().set__key(key).set__value(std::to_string(value));
}

}  // namespace

FrameWindows::FrameWindows(const rclcpp::NodeOptions & options)
: LifecycleNode("frame_windows", options),
  autostart_(declare_parameter(
      "autostart", true, described("Configure and activate at the start.").set__read_only(true)))
{
  auto kept = described("How many frames are held. Read on configure.");
  kept.integer_range.emplace_back().set__from_value(1).set__to_value(64).set__step(1);
  declare_parameter("frames_kept", 12, kept);
  declare_parameter("image_transport", "raw", described("The transport. Read on configure."));
  diagnostics_ = rclcpp::create_publisher<DiagnosticArray>(*this, "/diagnostics", kDepth);
  watcher_ = create_wall_timer(kWatchPeriod, [this] {watch();});
}

FrameWindows::~FrameWindows()
{
  stop_listening();
}

FrameWindows::CallbackReturn FrameWindows::on_configure(const rclcpp_lifecycle::State &)
{
  autostart_ = false;
  topic_ = get_node_topics_interface()->resolve_topic_name("image");
  transport_ = get_parameter("image_transport").as_string();
  kept_ = get_parameter("frames_kept").as_int();
  const auto options = rclcpp::NodeOptions()
    .context(get_node_options().context())
    .use_intra_process_comms(get_node_options().use_intra_process_comms())
    .use_global_arguments(false)
    .start_parameter_services(false)
    .start_parameter_event_publisher(false)
    .enable_rosout(false);
  listener_ =
    std::make_shared<rclcpp::Node>(std::string("_") + get_name(), get_namespace(), options);
  const auto loadable = image_transport::getLoadableTransports();
  if (std::find(loadable.begin(), loadable.end(), "image_transport/" + transport_) ==
    loadable.end())
  {
    RCLCPP_ERROR(
      get_logger(), "there is no image_transport plugin '%s'; install image_transport_plugins",
      transport_.c_str());
    listener_.reset();
    return CallbackReturn::FAILURE;
  }
  notices_ = rclcpp::create_publisher<FrameNotice>(*this, "~/frames", kDepth);
  return CallbackReturn::SUCCESS;
}

FrameWindows::CallbackReturn FrameWindows::on_activate(const rclcpp_lifecycle::State &)
{
  service_ = create_service<GetWindows>(
    "~/get_windows",
    [this](GetWindows::Request::SharedPtr request, GetWindows::Response::SharedPtr response) {
      answer(*request, *response);
    });
  active_ = true;
  match_publisher();
  return CallbackReturn::SUCCESS;
}

FrameWindows::CallbackReturn FrameWindows::on_deactivate(const rclcpp_lifecycle::State &)
{
  active_ = false;
  stop_listening();
  service_.reset();
  frames_.clear();
  return CallbackReturn::SUCCESS;
}

FrameWindows::CallbackReturn FrameWindows::on_cleanup(const rclcpp_lifecycle::State &)
{
  notices_.reset();
  listener_.reset();
  return CallbackReturn::SUCCESS;
}

FrameWindows::CallbackReturn FrameWindows::on_shutdown(const rclcpp_lifecycle::State & state)
{
  autostart_ = false;
  on_deactivate(state);
  return on_cleanup(state);
}

// Reliable would not match a best-effort camera, and best effort loses most raw frames.
void FrameWindows::match_publisher()
{
  const auto offers =
    get_publishers_info_by_topic(transport_ == "raw" ? topic_ : topic_ + "/" + transport_);
  const bool reliable = std::all_of(
    offers.begin(), offers.end(), [](const auto & offer) {
      return offer.qos_profile().reliability() == rclcpp::ReliabilityPolicy::Reliable;
    });
  const auto wanted =
    reliable ? rclcpp::ReliabilityPolicy::Reliable : rclcpp::ReliabilityPolicy::BestEffort;
  if (offers.empty() || reliability_ == wanted) {
    return;
  }
  stop_listening();
  reliability_ = wanted;
  const auto qos = rclcpp::QoS(kDepth).reliability(wanted);
  const auto callback = [this](const Image::ConstSharedPtr & image) {take(image);};
#ifdef IMAGE_TRANSPORT_TAKES_INTERFACES
  images_ = image_transport::create_subscription(*listener_, topic_, callback, transport_, qos);
#else
  images_ = image_transport::create_subscription(
    listener_.get(), topic_, callback, transport_, qos.get_rmw_qos_profile());
#endif
  rclcpp::ExecutorOptions options;
  options.context = get_node_options().context();
  executor_ = std::make_shared<rclcpp::executors::SingleThreadedExecutor>(options);
  executor_->add_node(listener_);
  spinning_ = true;
  // spin() would miss a cancel() that came before it began.
  spinner_ = std::thread(
    [this, context = options.context] {
      while (spinning_ && rclcpp::ok(context)) {
        executor_->spin_once(kWatchPeriod);
      }
    });
}

void FrameWindows::stop_listening()
{
  if (spinning_.exchange(false)) {
    executor_->cancel();
    spinner_.join();
    executor_.reset();
    images_ = {};
  }
  reliability_.reset();
}

void FrameWindows::take(const Image::ConstSharedPtr & image)
{
  FrameNotice notice;
  notice.header = image->header;
  if (notice.header.stamp == builtin_interfaces::msg::Time()) {
    RCLCPP_WARN_ONCE(get_logger(), "%s has zero stamps; using the times of receipt", topic_.c_str());
    notice.header.stamp = now();
  }
  notice.width = image->width;
  notice.height = image->height;
  notice.image_topic = topic_;
  {
    const std::lock_guard<std::mutex> lock(mutex_);
    frames_.emplace_front(notice.header.stamp, image);
    frames_.resize(std::min(frames_.size(), kept_));
  }
  ++received_;
  notices_->publish(notice);
}

void FrameWindows::answer(const GetWindows::Request & request, GetWindows::Response & response)
{
  Image::ConstSharedPtr image;
  {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto found = std::find_if(
      frames_.begin(), frames_.end(),
      [&request](const auto & frame) {return frame.first == request.stamp;});
    if (found == frames_.end()) {
      ++expired_;
      response.status = GetWindows::Response::EXPIRED;
      return;
    }
    image = found->second;
  }
  try {
    response.pixels = cut_windows(image, request.windows);
  } catch (const std::exception & error) {
    response.status = GetWindows::Response::REFUSED;
    response.reason = error.what();
  }
}

void FrameWindows::watch()
{
  if (autostart_) {
    CallbackReturn result;
    configure(result);
    if (result == CallbackReturn::SUCCESS) {
      activate();
    }
  }
  if (active_) {
    match_publisher();
  }
  if (++watches_ % kWatchesPerReport != 0) {
    return;
  }
  const std::uint64_t rate = received_ - std::exchange(reported_, received_);
  DiagnosticArray report;
  report.header.stamp = now();
  auto & status = report.status.emplace_back();
  status.name = get_node_base_interface()->get_fully_qualified_name();
  status.hardware_id = "uav_detect";
  status.values = {figure("rate (Hz)", rate), figure("expired", expired_)};
  if (!active_) {
    status.set__level(DiagnosticStatus::STALE).set__message(get_current_state().label());
  } else if (rate == 0) {
    status.set__level(DiagnosticStatus::WARN).set__message("waiting for images on " + topic_);
  } else {
    status.set__level(DiagnosticStatus::OK).set__message("running");
  }
  diagnostics_->publish(report);
}

}  // namespace uav_detect

RCLCPP_COMPONENTS_REGISTER_NODE(uav_detect::FrameWindows)
