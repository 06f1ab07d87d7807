// wavecc.hpp: groups of a wave's lanes, with reductions, scans and sums into memory, for CUDA and HIP. The names are
// those of CUDA's cooperative groups.
//
//   auto warp = wavecc::tiled_partition<32>();
//   int largest = wavecc::reduce(warp, value, wavecc::greater<int>());
//   wavecc::accumulate(warp, &means[id], d_mean, &opacities[id], d_opacity);
//
// This file is all that it takes: copy it into your project. It includes nothing, and needs C++17: as CUDA for sm_75
// and later, or with clang as HIP or freestanding C++ for gfx9 to gfx12.
//
// What every call asks of its caller:
// - All lanes of the group make the call. Other groups do not matter.
// - A tile or a mask may name lanes that are missing. On NVIDIA those must have exited, or never have been launched.
// - A value is trivially copyable.
// - An operation is associative, and has no side effects: some of its results are dropped. It need not commute.
//
// The calls are in the last parts of the file, which header/build.py has joined: edit those, not this.
// Copyright (c) 2026 The wavecc authors. SPDX-License-Identifier: MIT
#ifndef WAVECC_HPP
#define WAVECC_HPP

#if defined(__CUDACC__) && !defined(__HIP__)
#define WAVECC_NVIDIA
#endif

#if !defined(__cplusplus) || (__cplusplus < 201703L && !(defined(_MSVC_LANG) && _MSVC_LANG >= 201703L))
#error "wavecc.hpp needs C++17"
#elif defined(WAVECC_NVIDIA) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 750
#error "wavecc.hpp needs an NVIDIA GPU from sm_75 up: name one with -arch"
#elif !defined(WAVECC_NVIDIA) && (!defined(__clang__) || __clang_major__ < 19)
#error "wavecc.hpp needs nvcc, or clang 19 or later"
#elif !defined(WAVECC_NVIDIA) && !defined(__GFX9__) && !defined(__GFX10__) && !defined(__GFX11__) &&                   \
    !defined(__GFX12__) && (!defined(__HIP__) || defined(__HIP_DEVICE_COMPILE__))
#error "wavecc.hpp needs an AMD GPU from gfx9 to gfx12: name one with --offload-arch (HIP) or -mcpu (C++)"
#else

#ifdef WAVECC_NVIDIA
#define WAVECC_DEVICE __device__
#define WAVECC_FUNCTION __device__ __forceinline__
#define WAVECC_COPY memcpy
#define WAVECC_IS_CONSTANT(value) false
#else
#ifdef __HIP__
#define WAVECC_DEVICE __attribute__((device))
#else
#define WAVECC_DEVICE
#endif
#ifdef __OPTIMIZE__
#define WAVECC_FUNCTION WAVECC_DEVICE __attribute__((always_inline)) inline
#else
#define WAVECC_FUNCTION WAVECC_DEVICE inline
#endif
#define WAVECC_COPY __builtin_memcpy
#define WAVECC_IS_CONSTANT(value) __builtin_constant_p(value)
#endif

namespace wavecc {
#include "types.hpp"
#include "operations.hpp"
#ifdef WAVECC_NVIDIA
#include "nvidia.hpp"
#else
#include "amd.hpp"
#endif
#include "masks.hpp"
#include "steps.hpp"
#ifndef WAVECC_NVIDIA
#include "amd_rows.hpp"
#endif
#include "chains.hpp"
#include "unsynced.hpp"
#include "methods.hpp"
#include "matches.hpp"
#include "numbers.hpp"
#include "sums.hpp"
#include "groups.hpp"
#include "vendors_groups.hpp"
#include "partitioning.hpp"
#include "shown.hpp"
#include "calls.hpp"
} // namespace wavecc

#undef WAVECC_IS_CONSTANT
#undef WAVECC_COPY
#undef WAVECC_BEGIN
#undef WAVECC_END
#undef WAVECC_FUNCTION
#undef WAVECC_DEVICE
#endif
#undef WAVECC_NVIDIA
#endif
