/* The part of <string.h> that needs no C library. */
#pragma once

#include <stddef.h>

#define memcpy __builtin_memcpy
#define memmove __builtin_memmove
#define memset __builtin_memset
