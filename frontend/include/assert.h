/* A failed assertion traps. Like any <assert.h>, this one follows NDEBUG each time it is included. */
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __builtin_trap())
#endif
