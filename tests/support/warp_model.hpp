// CUDA's warp intrinsics on the host, by the rules of the PTX manual. Each thread of a block is a coroutine, and a
// random scheduler decides which runs next and which lanes `__activemask()` sees together.
//
// A `_sync` call waits until all lanes of its mask that have not exited make the same kind of call with the same mask.
// A caller outside its mask and a wait that cannot end are failures. A shuffle from any other lane gives junk.
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <random>
#include <string>
#include <ucontext.h>
#include <vector>

#define __CUDACC__
#define __global__
#define __device__
#define __shared__ static
#define __forceinline__ inline __attribute__((always_inline)) // so that a call has its own address, as on the GPU

struct dim3 {
  unsigned x, y, z;
};
struct float3 {
  float x, y, z;
};
inline dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace model {
using u64 = unsigned long long;
using Answer = std::function<u64(const u64 *values, unsigned present)>;
enum State { ready, wants_active_lanes, in_sync_call, at_barrier, exited };

struct Thread {
  ucontext_t context;
  std::vector<char> stack = std::vector<char>(1 << 17);
  State state;
  const void *call; // its kind, or for `__activemask()` its place
  unsigned mask;
  u64 value;
  const Answer *answer;
};

inline std::vector<Thread> threads;
inline unsigned current, count;
inline ucontext_t scheduler;
inline std::mt19937 random;
inline std::string failure;
inline std::function<void()> kernel;

inline unsigned lane() { return current % 32; }

inline u64 pause(State state, const void *call = nullptr, unsigned mask = 0, u64 value = 0, const Answer &answer = {}) {
  Thread &own = threads[current];
  own.state = state, own.call = call, own.mask = mask, own.value = value, own.answer = &answer;
  swapcontext(&own.context, &scheduler);
  return own.value;
}

inline u64 sync(const char *kind, unsigned mask, u64 value, const Answer &answer) {
  if (!(mask >> lane() & 1))
    failure = std::string("a lane is not in the mask of its ") + kind;
  return pause(in_sync_call, kind, mask, value, answer);
}

template <class Test> unsigned lanes_where(unsigned thread, Test test) {
  unsigned found = 0, first = thread / 32 * 32;
  for (unsigned other = first; other < first + 32 && other < count; ++other)
    found |= unsigned(test(threads[other])) << other % 32;
  return found;
}

template <class Visit> void each_lane(unsigned lanes, Visit visit) {
  for (; lanes; lanes &= lanes - 1)
    visit(unsigned(__builtin_ctz(lanes)));
}

// Lets one thread go on, with those that it meets. Returns false if it must wait.
inline bool advance(unsigned number, bool may_split) {
  Thread &own = threads[number], *warp = &threads[number / 32 * 32];
  auto is_alike = [&](Thread &t) { return t.state == own.state && t.call == own.call && t.mask == own.mask; };
  if (own.state == ready) {
    current = number;
    threadIdx = {number % blockDim.x, number / blockDim.x % blockDim.y, number / blockDim.x / blockDim.y};
    swapcontext(&scheduler, &own.context);
  } else if (own.state == wants_active_lanes && may_split) {
    unsigned together = lanes_where(number, is_alike);
    each_lane(together, [&](unsigned other) { warp[other].value = together, warp[other].state = ready; });
  } else if (own.state == in_sync_call) {
    unsigned present = own.mask & lanes_where(number, [](Thread &t) { return t.state != exited; });
    if (present & ~lanes_where(number, is_alike))
      return false;
    u64 values[32];
    each_lane(present, [&](unsigned other) { values[other] = warp[other].value; });
    each_lane(present, [&](unsigned other) {
      warp[other].value = (*warp[other].answer)(values, present), warp[other].state = ready;
    });
  } else {
    return false;
  }
  return true;
}

inline void run_block(bool may_scatter) {
  for (unsigned number = 0; number < count; ++number) {
    Thread &thread = threads[number];
    getcontext(&thread.context);
    thread.context.uc_stack = {thread.stack.data(), 0, thread.stack.size()}, thread.state = ready;
    makecontext(&thread.context, [] { kernel(), pause(exited); }, 0);
  }
  // In half of the blocks lanes stay together where they can. In the others some run ahead.
  unsigned haste = std::vector<unsigned>{0, 0, 3, 30}[may_scatter ? random() % 4 : 0];
  while (failure.empty()) {
    unsigned first = random() % count;
    bool has_moved = false;
    for (unsigned step = 0; step < count; ++step)
      if (!haste || random() % 4 || !has_moved)
        has_moved |= advance((first + step) % count, random() % 100 < haste);
    for (unsigned step = 0; step < count && !has_moved; ++step)
      has_moved = advance((first + step) % count, true);
    for (unsigned number = 0; number < count && !has_moved; ++number)
      if (threads[number].state == in_sync_call)
        failure = std::string("a ") + static_cast<const char *>(threads[number].call) + " waits for ever";
    for (unsigned number = 0, is_stuck = !has_moved; number < count && is_stuck; ++number)
      if (threads[number].state == at_barrier)
        threads[number].state = ready, has_moved = true;
    if (!has_moved)
      return;
  }
}

inline int shuffle(const char *kind, unsigned mask, int value, unsigned source) {
  return int(sync(kind, mask, unsigned(value), [=](const u64 *values, unsigned present) -> u64 {
    return present >> source & 1 ? values[source] : random();
  }));
}

template <class T, class Op> T reduce(const char *kind, unsigned mask, T value, Op op) {
  return T(sync(kind, mask, u64(value), [=](const u64 *values, unsigned present) {
    T total = T(values[__builtin_ctz(present)]);
    each_lane(present & (present - 1), [&](unsigned other) { total = op(total, T(values[other])); });
    return u64(total);
  }));
}

inline unsigned lanes_with(const char *kind, unsigned mask, u64 value, u64 wanted) {
  return unsigned(sync(kind, mask, value, [=](const u64 *values, unsigned present) {
    u64 found = 0;
    each_lane(present, [&](unsigned other) { found |= u64(values[other] == wanted) << other; });
    return found;
  }));
}
} // namespace model

// Runs a kernel whose up to six arguments are pointers or integers. Returns what failed, or an empty string.
extern "C" const char *launch(void (*kernel)(...), const uintptr_t *given, dim3 grid, dim3 block, unsigned seed,
                              bool may_scatter) {
  model::kernel = [=] { kernel(given[0], given[1], given[2], given[3], given[4], given[5]); };
  model::random.seed(seed), model::failure.clear();
  model::threads.resize(model::count = block.x * block.y * block.z);
  gridDim = grid, blockDim = block;
  for (unsigned number = 0; number < grid.x * grid.y * grid.z; ++number) {
    blockIdx = {number % grid.x, number / grid.x % grid.y, number / grid.x / grid.y};
    model::run_block(may_scatter);
  }
  return model::failure.c_str();
}

__attribute__((noinline)) inline unsigned __activemask() {
  return unsigned(model::pause(model::wants_active_lanes, __builtin_return_address(0)));
}
inline void __syncthreads() { model::pause(model::at_barrier); }
inline void __trap() { model::failure = "a trap", model::pause(model::exited); }
inline void __builtin_assume(bool holds) {
  if (!holds)
    model::failure = "an assumption is false";
}
inline void __nanosleep(unsigned) { model::pause(model::ready); }
inline void __syncwarp(unsigned mask = ~0u) { model::lanes_with("__syncwarp", mask, 0, 0); }
inline unsigned __ballot_sync(unsigned mask, bool vote) { return model::lanes_with("ballot", mask, vote, 1); }
inline bool __any_sync(unsigned mask, bool vote) { return model::lanes_with("vote", mask, vote, 1); }
template <class T> unsigned __match_any_sync(unsigned mask, T key) {
  return model::lanes_with("match", mask, key, key);
}
inline int __shfl_sync(unsigned mask, int value, int source) {
  return model::shuffle("shfl", mask, value, source & 31);
}
inline int __shfl_xor_sync(unsigned mask, int value, unsigned bits) {
  return model::shuffle("shfl_xor", mask, value, model::lane() ^ bits);
}
inline int __shfl_up_sync(unsigned mask, int value, unsigned distance) {
  return model::shuffle("shfl_up", mask, value, model::lane() - (distance <= model::lane() ? distance : 0));
}
#define REDUCE(name, result)                                                                                           \
  template <class T> T __reduce_##name##_sync(unsigned mask, T value) {                                                \
    return model::reduce("reduce_" #name, mask, value, [](T a, T b) { return T(result); });                            \
  }
REDUCE(add, unsigned(a) + unsigned(b)) REDUCE(min, a < b ? a : b) REDUCE(max, a < b ? b : a)
REDUCE(and, a & b) REDUCE(or, a | b) REDUCE(xor, a ^ b)
#undef REDUCE

template <class T> T atomicAdd(T *pointer, T value) {
  T old = *pointer;
  *pointer += value;
  return old;
}
inline bool __isGlobal(const void *) { return model::random() % 2; }
inline uintptr_t __cvta_generic_to_global(const void *pointer) { return uintptr_t(pointer); }
inline void *__cvta_global_to_generic(uintptr_t address) { return reinterpret_cast<void *>(address); }

inline int __popc(unsigned word) { return __builtin_popcount(word); }
inline int __clz(int word) { return word ? __builtin_clz(unsigned(word)) : 32; }
inline unsigned __brev(unsigned word) {
  unsigned reversed = 0;
  model::each_lane(word, [&](unsigned bit) { reversed |= 1u << (31 - bit); });
  return reversed;
}
inline float __fadd_rn(float a, float b) { return a + b; }
inline double __dadd_rn(double a, double b) { return a + b; }
using std::fmax, std::fmin;
