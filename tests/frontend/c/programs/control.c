#define MAX(a, b) ({ __typeof__(a) a_ = (a); __auto_type b_ = (b); a_ > b_ ? a_ : b_; })
#define KIND(v) _Generic((v), char: 1, int: 2, unsigned: 3, float: 4, const char *: 5, default: 6)

typedef int number;
static int twice(int v) { return 2 * (v & 255); }
static int thrice(int v) { return 3 * (v & 255); }
static inline int bump(int *counter) { return ++*counter; }
static int later();
static void set_unless(int *p, int skip) { if (skip) return; *p = 9; }

TEST(loops) { int s = 0; for (int i = 0; i < (x & 7); i++) { if (i == 2) continue; int j = i; while (j--) { if (j == 3) break; s += j; } } do s++; while (s < (x & 3)); return s; }
TEST(fallthrough) { int s = 0; switch (x & 7) { case 0: s++; __attribute__((fallthrough)); case 1: s += 2; break; default: s += 4; case 5 ... 6: s += 8; } return s; }
TEST(switch_conversions) { switch ((char)x) { case -1: return 1; case 255: return 2; } switch ((unsigned long)x) { case -5: return 3; } return 4; }
TEST(duffs_device) { int n = (x & 7) + 1, s = 0, rounds = (n + 3) / 4; switch (n % 4) { case 0: do { s += 1; case 3: s += 10; case 2: s += 100; case 1: s += 1000; } while (--rounds > 0); } return s; }
TEST(continue_in_switch) { int s = 0; for (int i = 0; i < 4; i++) { switch (x >> i & 3) { case 0: continue; case 1: break; default: s += 5; } s *= 2; } return s; }
TEST(gotos) { int n = 0; if (x & 1) goto inside; again: n += 10; { int step; inside: step = 1; n += step; } if (n < (x & 31)) goto again; goto end; n = -1; end: return n; }
TEST(statement_expressions) { int n = 0; for (int i = 0; i < 4; i++) n += MAX(i, x & 3) + ({ if (i == (x >> 2 & 3)) continue; if (i == (x >> 4 & 7)) goto out; 100; }); n++; out: return n; }
TEST(return_in_expression) { return 1 + ({ if (x & 1) return 7; ({ 2; }); }); }
TEST(generic) { const char *s = ""; const int c = 1; return KIND((char)x) + 10 * KIND(c) + 100 * KIND(x + 1u) + 1000 * KIND(s) + 10000 * KIND("") + _Generic(x, int: twice, default: thrice)(x) * 100000; }
TEST(evaluated_once) { int a[4] = {0}, i = 0; a[bump(&i)] += 5; a[bump(&i)]++; int e = bump(&i) ?: 9; (void)sizeof(i++); return a[1] + 10 * a[2] + 100 * i + 1000 * e; }
TEST(scopes) { number n = x & 7; { int number = 2, m = number * n; n = m; } for (number n = 0; n < 2; n++) { number n = 5; x = n; } return n + x; }
TEST(name_spaces) { if (x & 1) goto number; x = (*twice)(x); number: { enum { number = 3 }; int a = 1, __attribute__((aligned(16))) b = number; return x + 0L + a + b + __alignof__(b); } }
TEST(void_calls) { int v = 1; x & 1 ? set_unless(&v, x & 2) : (void)0; return (set_unless(&x, 1), v) + later(); }
TEST(type_queries) { return __builtin_types_compatible_p(const number, int) + 2 * __builtin_types_compatible_p(long, long long) + __builtin_choose_expr(sizeof x == 4, 4, 8.0) + 16 * __builtin_constant_p(3 + 4); }
TEST(unrolled) { int s = 0;
#pragma unroll
  for (int i = 0; i < 4; i++)
#pragma GCC unroll 2
    for (int j = 0; j < (x & 7); j++) s += i * j;
  return s; }
TEST(static_local) { static const int squares[] = {0, 1, 4, 9}; volatile int v = x & 3; return squares[v]; }
TEST(private_atomics) { int a = x & 255, expected = 3, s = __atomic_add_fetch(&a, 2, __ATOMIC_RELAXED); s += 3 * __atomic_nand_fetch(&a, 6, __ATOMIC_SEQ_CST); s += 5 * __atomic_exchange_n(&a, x & 3, __ATOMIC_ACQ_REL); s += 7 * __atomic_compare_exchange_n(&a, &expected, 9, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED); return s + 1000 * a + 100000 * expected + __sync_val_compare_and_swap(&a, 9, 1); }

static int later(void) { return 100; }
