#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "uav_detect/windows.hpp"

namespace
{

using Bytes = std::vector<std::uint8_t>;
using sensor_msgs::msg::Image;
using uav_detect::cut_windows;

Image::SharedPtr image(const std::string & encoding, unsigned width, unsigned height, Bytes data)
{
  auto made = std::make_shared<Image>();
  made->set__encoding(encoding).set__width(width).set__height(height).set__data(data);
  made->step = data.size() / height;
  return made;
}

uav_detect::Window window(int left, int top, unsigned width, unsigned height, unsigned shrink = 1)
{
  return uav_detect::Window().set__left(left).set__top(top).set__width(width).set__height(height)
         .set__out_width(width / shrink).set__out_height(height / shrink);
}

TEST(Windows, come_one_after_another)
{
  const auto picture = image("bgr8", 2, 1, {1, 2, 3, 4, 5, 6});
  EXPECT_EQ(cut_windows(picture, {window(1, 0, 1, 1), window(0, 0, 1, 1)}), (Bytes{4, 5, 6, 1, 2, 3}));
}

TEST(Windows, are_grey_beyond_the_image)
{
  const auto picture = image("bgr8", 1, 1, {1, 2, 3});
  EXPECT_EQ(cut_windows(picture, {window(-1, 0, 2, 1)}), (Bytes{128, 128, 128, 1, 2, 3}));
  EXPECT_EQ(cut_windows(picture, {window(9, 9, 1, 1)}), Bytes(3, 128));
}

TEST(Windows, average_when_they_shrink)
{
  EXPECT_EQ(cut_windows(image("mono8", 2, 2, {0, 40, 80, 120}), {window(0, 0, 2, 2, 2)}), Bytes(3, 60));
}

TEST(Windows, honour_the_encoding_and_row_padding)
{
  const auto padded = image("rgb8", 1, 2, {1, 2, 3, 99, 4, 5, 6, 99});
  EXPECT_EQ(cut_windows(padded, {window(0, 1, 1, 1)}), (Bytes{6, 5, 4}));
  const auto white = image("yuyv", 2, 1, {16, 128, 235, 128});
  EXPECT_EQ(cut_windows(white, {window(1, 0, 1, 1)}), Bytes(3, 255));
  const auto twelve_bits = image("mono16", 2, 1, {0xff, 0x0f, 0x00, 0x08});
  EXPECT_EQ(cut_windows(twelve_bits, {window(1, 0, 1, 1)}), Bytes(3, 128));
}

TEST(Windows, refuse_a_malformed_image)
{
  auto picture = image("bgr8", 2, 1, {1, 2, 3, 4, 5, 6});
  picture->height = 2;
  EXPECT_THROW(cut_windows(picture, {window(0, 0, 1, 1)}), std::exception);
  EXPECT_THROW(cut_windows(image("nonsense", 1, 1, {0}), {window(0, 0, 1, 1)}), std::exception);
}

TEST(Windows, refuse_empty_and_huge_requests)
{
  const auto picture = image("bgr8", 1, 1, {1, 2, 3});
  EXPECT_THROW(cut_windows(picture, {window(0, 0, 0, 1)}), std::invalid_argument);
  EXPECT_THROW(cut_windows(picture, {window(0, 0, 30000, 30000)}), std::invalid_argument);
}

}  // namespace
