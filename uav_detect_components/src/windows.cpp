#include "uav_detect/windows.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>

#include <cv_bridge/cv_bridge.hpp>
#include <opencv2/imgproc.hpp>
#include <sensor_msgs/image_encodings.hpp>

namespace uav_detect
{
namespace
{

namespace encodings = sensor_msgs::image_encodings;

constexpr std::int64_t kLargestSide = 32768;
constexpr std::uint64_t kLargestAnswer = 512u << 20;
const cv::Scalar kOutside = cv::Scalar::all(128);

/// cv_bridge's name for encodings that drivers spell in other ways.
std::string known_as(const std::string & encoding)
{
  static const std::map<std::string, std::string> names{
    {"yuyv", "yuv422_yuy2"}, {"uyvy", "yuv422"},
    {"8UC1", "mono8"}, {"8UC3", "bgr8"}, {"8UC4", "bgra8"}};
  const auto found = names.find(encoding);
  return found == names.end() ? encoding : found->second;
}

/// A view of the message's own bytes, unless it has 16 bits to a value.
cv_bridge::CvImage as_bytes(const sensor_msgs::msg::Image::ConstSharedPtr & image)
{
  cv_bridge::CvImage view(image->header, known_as(image->encoding));
  const std::uint64_t bytes = encodings::bitDepth(view.encoding) / 8;
  const std::uint64_t row = bytes * encodings::numChannels(view.encoding) * image->width;
  if (row == 0 || image->height == 0 || image->step < row ||
    image->data.size() != std::uint64_t{image->step} * image->height)
  {
    throw std::invalid_argument("the image's size, step and data do not agree");
  }
  if (bytes == 1) {
    view.image = cv::Mat(
      image->height, image->width, cv_bridge::getCvType(view.encoding),
      const_cast<std::uint8_t *>(image->data.data()), image->step);
    return view;
  }
  if (view.encoding.substr(view.encoding.size() - 2) != "16") {
    throw std::invalid_argument("the encoding " + view.encoding + " is not a camera's");
  }
  // Cameras put 10, 12 or 16 bits in 16, so go by the highest that is in use.
  const auto wide = cv_bridge::toCvShare(image);
  const int unused = std::max(std::ilogb(cv::norm(wide->image, cv::NORM_INF) + 0.5) - 7, 0);
  const double step = std::ldexp(1.0, -unused);
  wide->image.convertTo(view.image, CV_8U, step, step / 2 - 0.5);
  view.encoding.replace(view.encoding.size() - 2, 2, "8");
  return view;
}

cv::Mat in_colour(const cv_bridge::CvImage & whole, const cv::Rect & part)
{
  if (whole.encoding == encodings::BGR8) {
    return whole.image(part);
  }
  // Bayer and YUV pixels come in pairs, and take their colour from their neighbours.
  const cv::Point first((part.x - 2) & ~1, (part.y - 2) & ~1);
  const cv::Point last((part.br().x + 3) & ~1, (part.br().y + 3) & ~1);
  const cv::Rect wider = cv::Rect(first, last) & cv::Rect({}, whole.image.size());
  const auto piece =
    std::make_shared<cv_bridge::CvImage>(whole.header, whole.encoding, whole.image(wider));
  return cv_bridge::cvtColor(piece, encodings::BGR8)->image(part - wider.tl());
}

void resample(const cv::Mat & crop, cv::Mat out)
{
  if (crop.cols > 2 * out.cols) {
    cv::Mat halfway;
    cv::resize(crop, halfway, out.size() * 2);
    cv::resize(halfway, out, out.size());
  } else {
    cv::resize(crop, out, out.size());
  }
}

/// The same pixels as `cut` in frame.py gives of a frame that the detector holds itself.
void cut(const cv_bridge::CvImage & whole, const Window & window, cv::Mat & out)
{
  const cv::Rect wanted(window.left, window.top, window.width, window.height);
  const cv::Rect inside = wanted & cv::Rect({}, whole.image.size());
  if (inside.empty()) {
    out.setTo(kOutside);
    return;
  }
  const cv::Mat crop = in_colour(whole, inside);
  if (inside == wanted) {
    resample(crop, out);
    return;
  }
  const cv::Rect place = inside - wanted.tl();
  const int step = wanted.width / out.cols;
  if (wanted.size() == out.size() * step && 1 < step && step <= std::min(crop.rows, crop.cols) &&
    place.x % step == 0 && place.y % step == 0)
  {
    // Shrunk before it is padded, or a coarse tile would copy the whole frame.
    const cv::Rect shrunk(place.x / step, place.y / step, crop.cols / step, crop.rows / step);
    out.setTo(kOutside);
    resample(crop(cv::Rect({}, shrunk.size() * step)), out(shrunk));
    return;
  }
  cv::Mat padded(wanted.size(), CV_8UC3, kOutside);
  crop.copyTo(padded(place));
  resample(padded, out);
}

std::uint64_t checked_bytes(const Window & window)
{
  for (const std::int64_t side : {window.width, window.height, window.out_width, window.out_height}) {
    if (side < 1 || side > kLargestSide) {
      throw std::invalid_argument("a window's sides must be from 1 to 32768 pixels");
    }
  }
  if (std::max(std::llabs(window.left), std::llabs(window.top)) > 2 * kLargestSide ||
    std::uint64_t{3} * window.width * window.height > 2 * kLargestAnswer)
  {
    throw std::invalid_argument("a window is too large, or too far from the image");
  }
  return std::uint64_t{3} * window.out_width * window.out_height;
}

}  // namespace

std::vector<std::uint8_t> cut_windows(
  const sensor_msgs::msg::Image::ConstSharedPtr & image, const std::vector<Window> & windows)
{
  std::uint64_t total = 0;
  for (const auto & window : windows) {
    total += checked_bytes(window);
  }
  if (total > kLargestAnswer) {
    throw std::invalid_argument("the windows come to more than 512 MiB");
  }
  const auto whole = as_bytes(image);
  std::vector<std::uint8_t> pixels(total);
  std::uint8_t * next = pixels.data();
  for (const auto & window : windows) {
    cv::Mat out(window.out_height, window.out_width, CV_8UC3, next);
    cut(whole, window, out);
    next += out.total() * out.elemSize();
  }
  return pixels;
}

}  // namespace uav_detect
