// Runs the backward pass for one red splat in the middle of a tile, with the sum of all channels as the loss.
#include "gpu.hpp"
#include "splatting.hpp"

#include <cmath>

int main() {
  constexpr float middle = TILE / 2, sharpness = 0.05f, opacity = 0.5f;
  std::vector<float> transmittance, red(CHANNELS);
  float coverage = 0;
  for (int pixel = 0; pixel < BATCH; ++pixel) {
    float dx = pixel % TILE + 0.5f - middle, dy = pixel / TILE + 0.5f - middle;
    float falloff = std::exp(-0.5f * sharpness * (dx * dx + dy * dy));
    transmittance.push_back(1 - opacity * falloff);
    coverage += falloff;
  }
  red[0] = 1;

  Splats splats = {upload<float2>({make_float2(middle, middle)}),
                   upload<float3>({make_float3(sharpness, 0, sharpness)}), upload<float>({opacity}), upload(red)};
  Splats gradients = {upload<float2>({make_float2(0, 0)}), upload<float3>({make_float3(0, 0, 0)}), upload<float>({0}),
                      upload(std::vector<float>(CHANNELS))};
  splat_backward<<<1, dim3(TILE, TILE)>>>(TILE, TILE, splats, upload<int>({0, 1}), upload<int>({0}),
                                          upload(transmittance), upload(std::vector<float>(BATCH * CHANNELS, 1)),
                                          gradients);
  float d_opacity = download(gradients.opacities, 1)[0];
  std::printf("d loss / d opacity = %.3f, and %.3f on the host\n", d_opacity, coverage);
  return std::abs(d_opacity - coverage) < 0.01f ? 0 : 1;
}
