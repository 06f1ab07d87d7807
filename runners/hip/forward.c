// Stands in for libamdhip64, and passes each call to wavecc. `client.py` is the other end of its socket.
// It is also the loader's auditor, which is how it takes the library's place whatever path a program asks for.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

// Any call of HIP's fits in these: its arguments are integers, pointers and small structs of them.
typedef uint64_t word;
#define WORDS(each) each(0), each(1), each(2), each(3), each(4), each(5), each(6), each(7), \
                    each(8), each(9), each(10), each(11), each(12), each(13), each(14), each(15)
#define PARAMETER(n) word w##n
#define NAME(n) w##n
#define ARGUMENT(n) order.arguments[n]
typedef word function(WORDS(PARAMETER));

struct call { word number, caller, arguments[16]; };
struct request { struct call call; word thread, registrations, registered, unwritten; };
enum { READ, READ_POINTED, WRITE, CALL, FINISH };
struct order { word kind, address, size, arguments[16]; };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int device = -1;
static struct call *registrations; // wavecc reads them when it needs to, and again in a forked process
static word registered, threads;
static __thread word thread;
static char strings[1 << 16]; // for wavecc to keep texts in

unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
  const char *slash = strrchr(name, '/');
  Dl_info own;
  if (!slash || strncmp(slash, "/libamdhip64.so", 15) || !dladdr((void *)la_version, &own)) return (char *)name;
  return (char *)own.dli_fname;
}

static void lose_device(void) {
  fprintf(stderr, "%s: error: wavecc has ended, so this process has no GPU any more\n", program_invocation_name);
  _exit(1);
}

// Returns how many bytes were moved before one that the program may not touch.
static size_t move(int is_sending, char *data, size_t size) {
  size_t done = 0;
  while (done < size) {
    ssize_t count = is_sending ? send(device, data + done, size - done, MSG_NOSIGNAL)
                               : recv(device, data + done, size - done, 0);
    if (count > 0) done += count;
    else if (count < 0 && errno == EFAULT) break;
    else if (count == 0 || errno != EINTR) lose_device();
  }
  return done;
}

// The stream stays in step even if the address is bad. Returns whether it was good.
static word move_all(int is_sending, char *data, size_t size) {
  static char filler[4096];
  size_t left = size - move(is_sending, data, size), is_good = !left;
  while (left) left -= move(is_sending, filler, left < sizeof filler ? left : sizeof filler);
  return is_good;
}

static void start_afresh(void) {
  lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  if (device >= 0) close(device);
  device = -1;
}

static void connect_to_device(void) {
  struct sockaddr_un address = {AF_UNIX};
  const char *name = getenv("WAVECC_DEVICE");
  size_t length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%.100s", name ? name : "");
  device = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  while (connect(device, (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + 1 + length))
    if (errno != EINTR) lose_device();
  pthread_atfork(NULL, NULL, start_afresh);
  word greeting[] = {(word)dlsym, (word)strings, sizeof strings};
  move(1, (char *)greeting, sizeof greeting);
}

static word run(struct order order) { return ((function *)order.address)(WORDS(ARGUMENT)); }

// Obeys wavecc's orders until the last, which has the result, or a function to call for it. A write gets no answer.
static struct order ask(struct call call, word unwritten) {
  if (device < 0) connect_to_device();
  if (!thread) thread = ++threads;
  struct request request = {call, thread, (word)registrations, registered, unwritten};
  move(1, (char *)&request, sizeof request);
  for (unwritten = 0;;) {
    struct order order;
    move(0, (char *)&order, sizeof order);
    char *data = order.kind == READ_POINTED ? *(char **)order.address : (char *)order.address;
    if (order.kind == FINISH) return unwritten ? ask(call, unwritten) : order;
    if (order.kind == WRITE) {
      if (!move_all(0, data, order.size)) unwritten = order.address ? order.address : 1;
    } else {
      word answer = order.kind == CALL ? run(order) : move_all(1, data, order.size);
      move(1, (char *)&answer, sizeof answer);
    }
  }
}

static word forward(struct call call, int is_registration, int is_urgent) {
  struct order last = {FINISH, 0, call.arguments[0]}; // a fat binary's handle is its address
  int saved = errno;
  pthread_mutex_lock(&lock);
  if (is_registration) {
    if (!(registered & (registered - 1))) registrations = realloc(registrations, 2 * (registered + 1) * sizeof call);
    registrations[registered++] = call;
  }
  if (is_urgent) last = ask(call, 0);
  pthread_mutex_unlock(&lock);
  errno = saved;
  if (!last.address) return last.size;
  word result = run(last);
  return last.size ? result : 0; // a callback has no result
}

#define EXPORT(name, number, is_registration, is_urgent) \
  word name(WORDS(PARAMETER)) { \
    return forward((struct call){number, (word)__builtin_return_address(0), {WORDS(NAME)}}, is_registration, is_urgent); \
  }

// Each `<<<>>>` hands its sizes to the kernel's stub through these. A launch may stand among another's arguments.
struct dim3 { uint32_t x, y, z; };
struct configuration { struct dim3 grid, block; word shared_bytes, stream; };
static __thread struct configuration configurations[8];
static __thread unsigned pushed;

int __hipPushCallConfiguration(struct dim3 grid, struct dim3 block, word shared_bytes, word stream) {
  configurations[pushed++ % 8] = (struct configuration){grid, block, shared_bytes, stream};
  return 0;
}

int __hipPopCallConfiguration(struct dim3 *grid, struct dim3 *block, word *shared_bytes, word *stream) {
  struct configuration last = configurations[--pushed % 8];
  *grid = last.grid, *block = last.block, *shared_bytes = last.shared_bytes, *stream = last.stream;
  return 0;
}

#ifdef __FLT16_MAX__ // older compilers call these for `half` on the host
float __gnu_h2f_ieee(uint16_t bits) { return (union { uint16_t bits; _Float16 half; }){bits}.half; }
uint16_t __gnu_f2h_ieee(float number) { return (union { _Float16 half; uint16_t bits; }){number}.bits; }
#endif

// `library.py` adds an EXPORT for each function.
