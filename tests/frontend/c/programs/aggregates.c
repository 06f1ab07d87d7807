#include <stddef.h>
#include <string.h>

static unsigned long digest(const void *object, size_t size) {
  unsigned long hash = 0;
  for (size_t i = 0; i < size; i++) hash = hash * 131 + ((const unsigned char *)object)[i];
  return hash;
}

struct point { int x, y; };
struct mixed { char c; double d; short s[3]; struct point p; };
struct flags { unsigned a : 3; int b : 5; unsigned : 2; _Bool c : 1; long d : 40; unsigned : 0; unsigned e : 32; };
struct __attribute__((packed)) tight { char c; int i; short s[2]; unsigned b : 20; };
struct node { int value; const struct node *next; };
struct tagged { int kind; union { float f; struct { short low, high; }; }; };
enum colour { red, green = 5, blue, last = blue * 2 };

static const int table[] = {1, 2, [5] = 6, 7, [2] = 3};
static const struct node third = {3, 0}, second = {2, &third}, first = {1, &second};
static const char *const names[] = {"zero", "one", "two" "2"};
static const int *const middle = &table[4] + 1;
static const struct flags constant_flags = {5, -3, 1, -123456789012, 7};
static const struct mixed sparse[3] = {[1].s[1] = 4, 5, {6, 7}, {'c'}};
const float weights[2][3] = {{1, 2}, {0.5f}};
int counters[4];

static struct point swapped(struct point p) { int x = p.x; p.x = p.y; p.y = x; return p; }
static struct mixed made(int x) { return (struct mixed){.s = {x, 2, 3}, .p.y = x}; }
static int corner(int rows, int matrix[rows][2]) { return matrix[rows - 1][1]; }

TEST(by_value) { struct point a = {x, 1}, b = swapped(a); a = swapped(swapped(b)); return a.x + 3L * a.y + 7L * b.x; }
TEST(temporaries) { return made(x).p.y + (long)made(x).s[x & 1] + (x & 2 ? made(1) : made(2)).s[0]; }
TEST(self_assignment) { struct point p = {x, 2}; p = (struct point){p.y, p.x}; p = p; return p.x * 3L + p.y; }
TEST(bit_fields) { struct flags f; f.a = x; f.b = x; f.c = x & 2; f.d = x * 999L; f.e = x; f.a++; f.b -= 9; return f.a + 8 * f.b + 1000 * f.c + (long)f.d + f.e; }
TEST(bit_field_values) { struct flags f = {7}; int old = f.a++; return (f.b = x) * 100 + old + 10000 * (f.a - 1 < 0) + 20000 * (f.e - 1 < 0); }
TEST(bit_field_image) { return digest(&constant_flags, sizeof constant_flags) + constant_flags.b; }
TEST(packed) { struct tight t[2] = {{1, x, {2, 3}, x}, {4, 5}}; t[x & 1].s[1] = x; return t[0].i + (long)t[0].b + t[1].s[1] + sizeof t; }
TEST(anonymous_members) { struct tagged t = {.low = x, 7}; t.high += t.kind + 1; return digest(&t, sizeof t); }
TEST(punning) { union { unsigned u; float f; unsigned char b[4]; } v = {.f = x}; v.b[0] ^= 1; return v.u; }
TEST(enums) { enum colour c = x & 1 ? blue : last; enum { big = 1L << 40, small = -1 }; return c + big + (c - 20 > 0) + sizeof c + sizeof big; }
TEST(static_tables) { return table[x & 3] + 10 * sizeof table + 1000 * *middle + (int)(weights[x & 1][0] * 20000) + counters[x & 3]; }
TEST(static_image) { return digest(sparse, sizeof sparse); }
TEST(linked_list) { int sum = 0; for (const struct node *n = x & 1 ? &first : &second; n; n = n->next) sum = sum * 10 + n->value; return sum; }
TEST(strings) { char exact[3] = "abc", padded[6] = {"é\n"}; return names[(unsigned)x % 3][1] + digest(exact, 3) + digest(padded, 6) + "0123456789"[x & 7] + sizeof u"ab" + sizeof __func__; }
TEST(elided_braces) { struct { int a[2]; struct point p[2]; } s = {1, x, 3, 4, 5}; return digest(&s, sizeof s); }
TEST(overriding) { struct { struct point p, q; } s = {{1, 2}, {3, 4}, .p.y = x, .q = {5}}; return digest(&s, sizeof s); }
TEST(struct_in_list) { struct point p = {x, 2}, list[] = {p, 3, 4, [3] = p}; return digest(list, sizeof list); }
TEST(ranges) { struct point a[6] = {[1 ... 4] = {7, 8}, [2].y = x}; return digest(a, sizeof a); }
TEST(long_table) { short a[24] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18}; a[x & 15] = x; return digest(a, sizeof a); }
TEST(pointers) { int a[3][2] = {1, 2, 3, 4, 5, 6}, (*row)[2] = a + (x & 1), *p = *row, **q = &p; *(*q)++ += 10; return (p - a[x & 1]) + 10 * row[1][1] + 100 * (p > *row) + 1000 * 0[*row] + corner(3, a); }
TEST(fresh_literals) { int sum = 0; for (int i = 0; i < 3; i++) { int *p = (int[2]){i}; sum += p[1] + p[0]; p[1] = x & 7; } return sum; }
TEST(memory) { char a[12], b[12]; memset(a, x, sizeof a); a[3] = 1; memcpy(b, a, sizeof a); memmove(b + 1, b, 8); return digest(b, 12); }
TEST(offsets) { return offsetof(struct mixed, s[2]) + 100 * offsetof(struct mixed, p.y) + 10000 * offsetof(struct tagged, high); }
TEST(shadowed_tags) { struct point { char c; }; { struct point; struct point *p; struct point { long a, b, c; }; x = sizeof *p; } return x + sizeof(struct point); }
TEST(enumerators_in_their_list) { enum { top = 1u << 31, rest = ~top, doubled = top << 1, next = top + 1 }; enum { ones = 0xffffffff, wrapped = ones + 1 }; return (rest > 0) + 2 * (doubled == 0) + 4 * sizeof(top) + 64 * (wrapped == 0) + (unsigned long)next * 128; }
TEST(member_alignment) { struct tight t; struct { char c; int wide __attribute__((aligned(16))); } a; return __alignof__(t.i) + 100 * __alignof__(a.wide); }
TEST(const_data_in_static_initialisers) { static const int copy[] = {table[1], table[5], table[6] + third.value, "abc"[1], sparse[1].s[1], weights[1][0] * 4}; static const char *const name = names[1]; return digest(copy, sizeof copy) + name[x & 1]; }
TEST(hints) { int a[2] = {x, 2}, *p = __builtin_assume_aligned(a, 4); (void)swapped; __sync_lock_release(p + 1); return __builtin_expect_with_probability(*p, x &= 1, 0.9) + a[1] + sizeof(void); }
TEST(scaling) { return (long)__builtin_ldexpf(x & 255, x & 7) + (long)__builtin_ldexp(x, -2) + (long)__builtin_nearbyintf((x & 15) / 2.f) + (long)__builtin_nearbyint(x / 2.); }
TEST(hidden_typedefs) { typedef char size; { long size, *p = &size; *p = x; x = size > 0; } { typedef short size, other; x += sizeof(size) + sizeof(other); } return x + 8 * sizeof(size); }
