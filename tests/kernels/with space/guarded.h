#ifndef GUARDED_H
#define GUARDED_H
#include "once.h"

typedef struct { int a, b; } pair;

#ifdef BREAK_HEADER
mistake_in_header x;
#endif
#endif
