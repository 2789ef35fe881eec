// Blurs a picture with an image and a sampler.
// Usage: image_filter IN.ppm OUT.ppm (binary PPM, 8 bits a channel)

#include <krn/krn.h>

#include <algorithm>
#include <cstdio>
#include <fstream>

constexpr const char *Source = R"(
kernel void blur(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float4 sum = 0;
  for (int y = -1; y <= 1; ++y)
    for (int x = -1; x <= 1; ++x)
      sum += read_imagef(in, sampler, at + (int2)(x, y));
  write_imagef(out, at, sum / 9);
})";

struct Picture {
  int width = 0, height = 0;
  std::vector<krn::Vector<uint8_t, 4>> pixels;

  int at(int x, int y, int channel) const {
    return pixels[std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1)][channel];
  }
};

static Picture read(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  std::string magic, comment;
  Picture picture;
  int white = 0;
  file >> magic;
  for (int *number : {&picture.width, &picture.height, &white}) {
    while ((file >> std::ws).peek() == '#')
      std::getline(file, comment);
    file >> *number;
  }
  if (magic != "P6" || white != 255 || std::min(picture.width, picture.height) < 1 ||
      std::max(picture.width, picture.height) > 16384)
    throw std::runtime_error(path + " is not a binary PPM file of 8 bits a channel, at most 16384 pixels a side");
  file.get();
  picture.pixels.resize(picture.width * picture.height);
  for (auto &pixel : picture.pixels)
    if (!file.read(reinterpret_cast<char *>(pixel.lanes), 3))
      throw std::runtime_error(path + " is cut short");
  return picture;
}

static void write(const Picture &picture, const std::string &path) {
  std::ofstream file(path, std::ios::binary);
  file << "P6\n" << picture.width << ' ' << picture.height << "\n255\n";
  for (const auto &pixel : picture.pixels)
    file.write(reinterpret_cast<const char *>(pixel.lanes), 3);
  if (!file.flush())
    throw std::runtime_error("cannot write " + path);
}

static void check(const Picture &original, const Picture &blurred) {
  for (int y = 0; y < original.height; ++y)
    for (int x = 0; x < original.width; ++x)
      for (int channel = 0; channel < 3; ++channel) {
        int sum = 0;
        for (int near = 0; near < 9; ++near)
          sum += original.at(x + near % 3 - 1, y + near / 3 - 1, channel);
        if (blurred.at(x, y, channel) != (sum + 4) / 9)
          throw std::runtime_error("the pixel at " + std::to_string(x) + ", " + std::to_string(y) + " is wrong");
      }
}

int main(int count, char **words) try {
  if (count != 3)
    throw std::runtime_error("usage: image_filter IN.ppm OUT.ppm");
  const Picture original = read(words[1]);
  Picture blurred = original;

  krn::Queue queue;
  krn::ImageFormat format{krn::ChannelOrder::Rgba, krn::ChannelType::UnormInt8};
  krn::Size size{original.width, original.height};
  krn::Image in = queue.image(format, size), out = queue.image(format, size);
  queue.copy(in, original.pixels);
  queue.launch(queue.compile(Source).kernel("blur"), size, in, krn::Sampler{krn::Addressing::ClampToEdge}, out);
  queue.copy(blurred.pixels, out).wait();

  check(original, blurred);
  write(blurred, words[2]);
  std::printf("blurred %d x %d pixels\n", original.width, original.height);
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
