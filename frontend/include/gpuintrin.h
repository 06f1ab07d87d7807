/* The portable GPU interface, with the names and meanings of clang's header of the same name.
 *
 * A "lane mask" names the lanes that take part. Lanes may pass different masks, if those partition the active lanes.
 */
#pragma once

#include <stdint.h>

#define __gpu_generic __attribute__((address_space(0)))
#define __gpu_global __attribute__((address_space(1)))
#define __gpu_local __attribute__((address_space(3)))
#define __gpu_constant __attribute__((address_space(4)))
#define __gpu_private __attribute__((address_space(5)))
#define __gpu_kernel __attribute__((amdgpu_kernel))

/* The grid */

#define __GPU_X_DIM 0
#define __GPU_Y_DIM 1
#define __GPU_Z_DIM 2

static uint32_t __gpu_thread_id_x(void) { return __builtin_amdgcn_workitem_id_x(); }
static uint32_t __gpu_thread_id_y(void) { return __builtin_amdgcn_workitem_id_y(); }
static uint32_t __gpu_thread_id_z(void) { return __builtin_amdgcn_workitem_id_z(); }
static uint32_t __gpu_block_id_x(void) { return __builtin_amdgcn_workgroup_id_x(); }
static uint32_t __gpu_block_id_y(void) { return __builtin_amdgcn_workgroup_id_y(); }
static uint32_t __gpu_block_id_z(void) { return __builtin_amdgcn_workgroup_id_z(); }
static uint32_t __gpu_num_threads_x(void) { return __builtin_amdgcn_workgroup_size_x(); }
static uint32_t __gpu_num_threads_y(void) { return __builtin_amdgcn_workgroup_size_y(); }
static uint32_t __gpu_num_threads_z(void) { return __builtin_amdgcn_workgroup_size_z(); }
static uint32_t __gpu_num_blocks_x(void) { return __builtin_amdgcn_grid_size_x() / __gpu_num_threads_x(); }
static uint32_t __gpu_num_blocks_y(void) { return __builtin_amdgcn_grid_size_y() / __gpu_num_threads_y(); }
static uint32_t __gpu_num_blocks_z(void) { return __builtin_amdgcn_grid_size_z() / __gpu_num_threads_z(); }

static uint32_t __gpu_thread_id(int __dim) {
  return __dim == 0 ? __gpu_thread_id_x() : __dim == 1 ? __gpu_thread_id_y() : __gpu_thread_id_z();
}
static uint32_t __gpu_block_id(int __dim) {
  return __dim == 0 ? __gpu_block_id_x() : __dim == 1 ? __gpu_block_id_y() : __gpu_block_id_z();
}
static uint32_t __gpu_num_threads(int __dim) {
  return __dim == 0 ? __gpu_num_threads_x() : __dim == 1 ? __gpu_num_threads_y() : __gpu_num_threads_z();
}
static uint32_t __gpu_num_blocks(int __dim) {
  return __dim == 0 ? __gpu_num_blocks_x() : __dim == 1 ? __gpu_num_blocks_y() : __gpu_num_blocks_z();
}

/* Lanes and votes */

static uint32_t __gpu_num_lanes(void) { return __builtin_amdgcn_wavefrontsize(); }
static uint32_t __gpu_lane_id(void) {
  uint32_t __low = __builtin_amdgcn_mbcnt_lo(-1, 0);
  return __AMDGCN_WAVEFRONT_SIZE__ <= 32 ? __low : __builtin_amdgcn_mbcnt_hi(-1, __low);
}
static uint64_t __gpu_lane_mask(void) { return __builtin_amdgcn_read_exec(); }
static uint64_t __gpu_ballot(uint64_t __mask, _Bool __vote) { return __builtin_amdgcn_ballot_w64(__vote) & __mask; }
static uint64_t __gpu_first_lane_id(uint64_t __mask) { return __builtin_ffsll(__mask) - 1; }
static _Bool __gpu_is_first_in_lane(uint64_t __mask) { return __gpu_first_lane_id(__mask) == __gpu_lane_id(); }

/* Synchronisation. Stores before the barrier are visible to the whole workgroup after it. */

static void __gpu_sync_threads(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
static void __gpu_sync_lane(uint64_t __mask) { __builtin_amdgcn_wave_barrier(); }
static void __gpu_thread_suspend(void) { __builtin_amdgcn_s_sleep(2); }
_Noreturn static void __gpu_exit(void) { __builtin_amdgcn_endpgm(); }

static _Bool __gpu_is_ptr_local(void *__pointer) { return __builtin_amdgcn_is_shared(__pointer); }
static _Bool __gpu_is_ptr_private(void *__pointer) { return __builtin_amdgcn_is_private(__pointer); }

/* The value of the wave's first active lane */

static uint32_t __gpu_read_first_lane_u32(uint64_t __mask, uint32_t __x) { return __builtin_amdgcn_readfirstlane(__x); }
static uint64_t __gpu_read_first_lane_u64(uint64_t __mask, uint64_t __x) {
  return (uint64_t)__gpu_read_first_lane_u32(__mask, __x >> 32) << 32 | __gpu_read_first_lane_u32(__mask, __x);
}
static float __gpu_read_first_lane_f32(uint64_t __mask, float __x) {
  return __builtin_bit_cast(float, __gpu_read_first_lane_u32(__mask, __builtin_bit_cast(uint32_t, __x)));
}
static double __gpu_read_first_lane_f64(uint64_t __mask, double __x) {
  return __builtin_bit_cast(double, __gpu_read_first_lane_u64(__mask, __builtin_bit_cast(uint64_t, __x)));
}

/* The value of lane __index, counted from the start of the caller's own run of __width lanes */

static uint32_t __gpu_shuffle_idx_u32(uint64_t __mask, uint32_t __index, uint32_t __x, uint32_t __width) {
  uint32_t __source = (__gpu_lane_id() & -__width) + __index;
  uint32_t __result = __builtin_amdgcn_ds_bpermute(4 * __source, __x);
#if __AMDGCN_WAVEFRONT_SIZE__ == 64 && (defined __GFX10__ || defined __GFX11__)
  /* Here ds_bpermute stays within its half of the wave, so each source in the other half is read by itself. */
  __source &= 63;
  uint64_t __waiting = __builtin_amdgcn_ballot_w64((__source ^ __gpu_lane_id()) & 32);
  while (__waiting) {
    uint32_t __lane = __builtin_amdgcn_readlane(__source, __builtin_ctzll(__waiting));
    uint32_t __value = __builtin_amdgcn_read_exec() >> __lane & 1 ? __builtin_amdgcn_readlane(__x, __lane) : 0;
    __result = __source == __lane ? __value : __result;
    __waiting &= ~__builtin_amdgcn_ballot_w64(__source == __lane);
  }
#endif
  return __result;
}
static uint64_t __gpu_shuffle_idx_u64(uint64_t __mask, uint32_t __index, uint64_t __x, uint32_t __width) {
  uint64_t __high = __gpu_shuffle_idx_u32(__mask, __index, __x >> 32, __width);
  return __high << 32 | __gpu_shuffle_idx_u32(__mask, __index, __x, __width);
}
static float __gpu_shuffle_idx_f32(uint64_t __mask, uint32_t __index, float __x, uint32_t __width) {
  return __builtin_bit_cast(float, __gpu_shuffle_idx_u32(__mask, __index, __builtin_bit_cast(uint32_t, __x), __width));
}
static double __gpu_shuffle_idx_f64(uint64_t __mask, uint32_t __index, double __x, uint32_t __width) {
  return __builtin_bit_cast(double, __gpu_shuffle_idx_u64(__mask, __index, __builtin_bit_cast(uint64_t, __x), __width));
}

/* The lanes of the mask that hold the same value */

static uint64_t __gpu_match_any_u32(uint64_t __mask, uint32_t __x) {
  return __builtin_amdgcn_wave_match_any_i32(__x) & __mask;
}
static uint64_t __gpu_match_any_u64(uint64_t __mask, uint64_t __x) {
  return __builtin_amdgcn_wave_match_any_i64(__x) & __mask;
}

/* The active lanes of the mask if they all hold the same value, and otherwise 0 */

static uint64_t __gpu_match_all_u32(uint64_t __mask, uint32_t __x) {
  uint64_t __active = __mask & __builtin_amdgcn_read_exec();
  uint32_t __first = __gpu_shuffle_idx_u32(__mask, __builtin_ctzll(__active), __x, __gpu_num_lanes());
  return __gpu_ballot(__mask, __x != __first) ? 0 : __active;
}
static uint64_t __gpu_match_all_u64(uint64_t __mask, uint64_t __x) {
  return __gpu_match_all_u32(__mask, __x >> 32) & __gpu_match_all_u32(__mask, __x);
}

/* The sum over the lanes of the mask */

static uint32_t __gpu_lane_sum_u32(uint64_t __mask, uint32_t __x) {
  return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(__x, __mask, 0);
}
static uint64_t __gpu_lane_sum_u64(uint64_t __mask, uint64_t __x) {
  return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i64(__x, __mask, 0);
}
static float __gpu_lane_sum_f32(uint64_t __mask, float __x) {
  return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fadd_f32(__x, __mask, 0);
}
static double __gpu_lane_sum_f64(uint64_t __mask, double __x) {
  return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fadd_f64(__x, __mask, 0);
}

/* The sum over the lanes of the mask up to and including the caller */

static uint32_t __gpu_lane_scan_u32(uint64_t __mask, uint32_t __x) {
  return __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_add_i32(__x, __mask, 0);
}
static uint64_t __gpu_lane_scan_u64(uint64_t __mask, uint64_t __x) {
  return __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_add_i64(__x, __mask, 0);
}
static float __gpu_lane_scan_f32(uint64_t __mask, float __x) {
  return __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fadd_f32(__x, __mask, 0);
}
static double __gpu_lane_scan_f64(uint64_t __mask, double __x) {
  return __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fadd_f64(__x, __mask, 0);
}
