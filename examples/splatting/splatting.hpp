// The backward pass of Gaussian splatting: from the gradient of an image to those of the Gaussians that made it.
#pragma once
#include <hip/hip_runtime.h>
#include <wavecc.hpp>

// A Gaussian on the screen, or the gradient with respect to one.
struct Gaussian {
  float x, y;       // the centre
  float xx, xy, yy; // the inverse of the covariance
  float opacity;    // below 1
  float red, green, blue;
};

__device__ inline Gaussian operator+(const Gaussian &a, const Gaussian &b) {
  return {a.x + b.x,             a.y + b.y,     a.xx + b.xx,       a.xy + b.xy,    a.yy + b.yy,
          a.opacity + b.opacity, a.red + b.red, a.green + b.green, a.blue + b.blue};
}

// Pixel p blends the Gaussians ids[starts[p]] to ids[starts[p + 1] - 1], from front to back. The forward pass has left
// the share of light that gets through them all in `transmittance`. One thread takes one pixel.
extern "C" __global__ void splat_backward(unsigned width, unsigned pixels, const Gaussian *__restrict__ gaussians,
                                          const unsigned *__restrict__ starts, const unsigned *__restrict__ ids,
                                          const float *__restrict__ transmittance,
                                          const float *__restrict__ d_image, Gaussian *__restrict__ d_gaussians) {
  unsigned pixel = blockIdx.x * blockDim.x + threadIdx.x;
  if (pixel >= pixels)
    return;
  float x = float(pixel % width) + 0.5f, y = float(pixel / width) + 0.5f;
  float d_red = d_image[3 * pixel], d_green = d_image[3 * pixel + 1], d_blue = d_image[3 * pixel + 2];
  float light = transmittance[pixel];
  float behind = 0; // what the Gaussians behind this one add to the loss

  for (unsigned entry = starts[pixel + 1], front = starts[pixel]; entry > front; --entry) {
    unsigned id = ids[entry - 1];
    Gaussian g = gaussians[id];
    float dx = x - g.x, dy = y - g.y;
    float falloff = __expf(-0.5f * (g.xx * dx * dx + g.yy * dy * dy) - g.xy * dx * dy);
    float alpha = g.opacity * falloff, undo = 1 / (1 - alpha);
    light *= undo; // now what reaches this Gaussian
    float weight = alpha * light, shade = g.red * d_red + g.green * d_green + g.blue * d_blue;
    float d_alpha = light * shade - behind * undo, d_power = alpha * d_alpha;
    behind += weight * shade;
    Gaussian d = {d_power * (g.xx * dx + g.xy * dy), d_power * (g.xy * dx + g.yy * dy), -0.5f * d_power * dx * dx,
                  -d_power * dx * dy,                -0.5f * d_power * dy * dy,         falloff * d_alpha,
                  weight * d_red,                    weight * d_green,                  weight * d_blue};

    // Neighbouring pixels are often at the same Gaussian. They sum their gradients, and one of them does the atomics.
    auto group = wavecc::labeled_partition(wavecc::coalesced_threads(), id);
    d = wavecc::reduce(group, d, wavecc::plus<Gaussian>());
    if (group.thread_rank() == 0) {
      Gaussian &total = d_gaussians[id];
      atomicAdd(&total.x, d.x), atomicAdd(&total.y, d.y);
      atomicAdd(&total.xx, d.xx), atomicAdd(&total.xy, d.xy), atomicAdd(&total.yy, d.yy);
      atomicAdd(&total.opacity, d.opacity);
      atomicAdd(&total.red, d.red), atomicAdd(&total.green, d.green), atomicAdd(&total.blue, d.blue);
    }
  }
}
