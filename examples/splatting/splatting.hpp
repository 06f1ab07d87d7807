// The backward pass of Gaussian splatting: from the gradient of an image to those of the splats that made it.
#pragma once
#include <wavecc.hpp>

#ifndef CHANNELS
#define CHANNELS 3
#endif
constexpr int TILE = 16, BATCH = TILE * TILE;
constexpr float FAINTEST = 1.0f / 255;

// A conic is the inverse of a splat's covariance: xx, xy and yy. An opacity is below 1.
struct Splats {
  float2 *means;
  float3 *conics;
  float *opacities, *colours;
};

// A splat, as a block keeps it in shared memory.
struct alignas(16) Entry {
  float x, y, xx, xy, yy, opacity;
  int id;
  float colour[CHANNELS];
};

// A block takes a tile of the image, and a thread one pixel. Tile t blends the splats ids[starts[t]] to
// ids[starts[t + 1] - 1], from front to back. The forward pass has left the light that gets through in `transmittance`.
extern "C" __global__ void __launch_bounds__(BATCH)
    splat_backward(int width, int height, Splats splats, const int *starts, const int *ids, const float *transmittance,
                   const float *d_image, Splats gradients) {
  __shared__ Entry batch[BATCH];

  auto block = wavecc::this_thread_block();
  auto warp = wavecc::tiled_partition<32>(block);
  int own = block.thread_rank(), tile = blockIdx.y * gridDim.x + blockIdx.x;
  int column = blockIdx.x * TILE + threadIdx.x, row = blockIdx.y * TILE + threadIdx.y, pixel = row * width + column;
  bool is_inside = column < width && row < height;
  float x = column + 0.5f, y = row + 0.5f, faintest = is_inside ? FAINTEST : 2;
  float light = is_inside ? transmittance[pixel] : 0, d_pixel[CHANNELS];
  float behind = 0; // what the splats behind this one add to the loss
  for (int channel = 0; channel < CHANNELS; ++channel)
    d_pixel[channel] = is_inside ? d_image[pixel * CHANNELS + channel] : 0;

  for (int end = starts[tile + 1], front = starts[tile]; end > front; end -= BATCH) {
    int count = end - front < BATCH ? end - front : BATCH;
    block.sync();
    if (own < count) {
      int id = ids[end - 1 - own];
      float2 mean = splats.means[id];
      float3 conic = splats.conics[id];
      batch[own] = {mean.x, mean.y, conic.x, conic.y, conic.z, splats.opacities[id], id, {}};
      for (int channel = 0; channel < CHANNELS; ++channel)
        batch[own].colour[channel] = splats.colours[id * CHANNELS + channel];
    }
    block.sync();

    for (int entry = 0; entry < count; ++entry) {
      const Entry &s = batch[entry];
      float dx = x - s.x, dy = y - s.y;
      float falloff = __expf(-0.5f * (s.xx * dx * dx + s.yy * dy * dy) - s.xy * dx * dy);
      bool is_hit = s.opacity * falloff >= faintest;
      if (!warp.any(is_hit))
        continue;

      falloff = is_hit ? falloff : 0; // which makes all of this pixel's gradients zero
      float alpha = s.opacity * falloff, undo = 1 / (1 - alpha);
      light *= undo; // now what reaches this splat
      float weight = alpha * light, shade = 0, d_colour[CHANNELS];
      for (int channel = 0; channel < CHANNELS; ++channel) {
        d_colour[channel] = weight * d_pixel[channel];
        shade += s.colour[channel] * d_pixel[channel];
      }
      float d_alpha = light * shade - behind * undo, d_power = alpha * d_alpha;
      behind += weight * shade;
      float2 d_mean = make_float2(d_power * (s.xx * dx + s.xy * dy), d_power * (s.xy * dx + s.yy * dy));
      float3 d_conic = make_float3(-0.5f * d_power * dx * dx, -d_power * dx * dy, -0.5f * d_power * dy * dy);

      wavecc::accumulate(warp, &gradients.means[s.id], d_mean, &gradients.conics[s.id], d_conic,
                         &gradients.opacities[s.id], falloff * d_alpha, &gradients.colours[s.id * CHANNELS], d_colour);
    }
  }
}
