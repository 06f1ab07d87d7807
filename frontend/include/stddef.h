#pragma once

typedef unsigned long size_t;
typedef long ptrdiff_t;
typedef int wchar_t;
typedef double max_align_t;

#define NULL ((void *)0)
#define offsetof(type, member) __builtin_offsetof(type, member)
