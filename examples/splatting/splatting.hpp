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

// A block takes a tile of the image, and a thread one pixel. Tile t blends the splats ids[starts[t]] to
// ids[starts[t + 1] - 1], from front to back. The forward pass has left the light that gets through in `transmittance`.
extern "C" __global__ void __launch_bounds__(BATCH)
    splat_backward(int width, int height, Splats splats, const int *starts, const int *ids, const float *transmittance,
                   const float *d_image, Splats gradients) {
  __shared__ int batch_ids[BATCH];
  __shared__ float4 places[BATCH], conics[BATCH]; // a place is a mean and an opacity
  __shared__ float colours[BATCH][CHANNELS];

  auto block = wavecc::this_thread_block();
  auto warp = wavecc::tiled_partition<32>(block);
  int own = block.thread_rank(), tile = blockIdx.y * gridDim.x + blockIdx.x;
  int column = blockIdx.x * TILE + threadIdx.x, row = blockIdx.y * TILE + threadIdx.y, pixel = row * width + column;
  bool is_inside = column < width && row < height;
  float x = column + 0.5f, y = row + 0.5f;
  float light = is_inside ? transmittance[pixel] : 0, d_pixel[CHANNELS];
  float behind = 0; // what the splats behind this one add to the loss
  for (int channel = 0; channel < CHANNELS; ++channel)
    d_pixel[channel] = is_inside ? d_image[pixel * CHANNELS + channel] : 0;

  for (int end = starts[tile + 1], front = starts[tile]; end > front; end -= BATCH) {
    int count = end - front < BATCH ? end - front : BATCH;
    block.sync();
    if (own < count) {
      int id = batch_ids[own] = ids[end - 1 - own];
      places[own] = make_float4(splats.means[id].x, splats.means[id].y, splats.opacities[id], 0);
      conics[own] = make_float4(splats.conics[id].x, splats.conics[id].y, splats.conics[id].z, 0);
      for (int channel = 0; channel < CHANNELS; ++channel)
        colours[own][channel] = splats.colours[id * CHANNELS + channel];
    }
    block.sync();

    for (int entry = 0; entry < count; ++entry) {
      float4 place = places[entry], conic = conics[entry];
      float dx = x - place.x, dy = y - place.y;
      float falloff = __expf(-0.5f * (conic.x * dx * dx + conic.z * dy * dy) - conic.y * dx * dy);
      float alpha = place.z * falloff;
      bool is_hit = is_inside && alpha >= FAINTEST;
      if (!warp.any(is_hit))
        continue;

      float2 d_mean = make_float2(0, 0);
      float3 d_conic = make_float3(0, 0, 0);
      float d_opacity = 0, d_colour[CHANNELS] = {};
      if (is_hit) {
        float undo = 1 / (1 - alpha), shade = 0;
        light *= undo; // now what reaches this splat
        float weight = alpha * light;
        for (int channel = 0; channel < CHANNELS; ++channel) {
          d_colour[channel] = weight * d_pixel[channel];
          shade += colours[entry][channel] * d_pixel[channel];
        }
        float d_alpha = light * shade - behind * undo, d_power = alpha * d_alpha;
        behind += weight * shade;
        d_mean = make_float2(d_power * (conic.x * dx + conic.y * dy), d_power * (conic.y * dx + conic.z * dy));
        d_conic = make_float3(-0.5f * d_power * dx * dx, -d_power * dx * dy, -0.5f * d_power * dy * dy);
        d_opacity = falloff * d_alpha;
      }

      int id = batch_ids[entry];
      wavecc::accumulate(warp, &gradients.means[id], d_mean, &gradients.conics[id], d_conic, &gradients.opacities[id],
                         d_opacity, &gradients.colours[id * CHANNELS], d_colour);
    }
  }
}
