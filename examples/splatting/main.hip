// Runs the backward pass for one red Gaussian in the middle of an image, with the sum of all channels as the loss.
#include "splatting.hpp"

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

static void check(hipError_t status) {
  if (status != hipSuccess) {
    std::fprintf(stderr, "splatting: %s\n", hipGetErrorString(status));
    std::exit(1);
  }
}

template <class T> static T *upload(const std::vector<T> &items) {
  T *copy;
  check(hipMalloc(&copy, items.size() * sizeof(T)));
  check(hipMemcpy(copy, items.data(), items.size() * sizeof(T), hipMemcpyHostToDevice));
  return copy;
}

int main() {
  constexpr unsigned width = 16, pixels = width * width;
  constexpr Gaussian g = {8, 8, 0.1f, 0, 0.1f, 0.5f, 1, 0, 0};
  std::vector<unsigned> starts = {0};
  std::vector<float> transmittance;
  float coverage = 0;
  for (unsigned pixel = 0; pixel < pixels; ++pixel) {
    float dx = float(pixel % width) + 0.5f - g.x, dy = float(pixel / width) + 0.5f - g.y;
    float falloff = std::exp(-0.5f * (g.xx * dx * dx + g.yy * dy * dy));
    starts.push_back(pixel + 1);
    transmittance.push_back(1 - g.opacity * falloff);
    coverage += falloff;
  }

  Gaussian gradient = {}, *on_device = upload<Gaussian>({gradient});
  splat_backward<<<pixels / 128, 128>>>(width, pixels, upload<Gaussian>({g}), upload(starts),
                                        upload(std::vector<unsigned>(pixels, 0)), upload(transmittance),
                                        upload(std::vector<float>(3 * pixels, 1)), on_device);
  check(hipGetLastError());
  check(hipMemcpy(&gradient, on_device, sizeof gradient, hipMemcpyDeviceToHost));
  std::printf("d loss / d opacity = %.3f, and %.3f on the host\n", gradient.opacity, coverage);
  return std::abs(gradient.opacity - coverage) < 0.01f ? 0 : 1;
}
