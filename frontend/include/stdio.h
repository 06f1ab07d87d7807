/* The part of <stdio.h> that device code has. The compiler checks each call against its format. */
#pragma once

#include <stddef.h>

int printf(const char *restrict __format, ...);
