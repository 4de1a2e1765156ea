#define HEADER "guarded.h"
#include HEADER
#include "once.h"
#include "../with space/once.h"

kernel void second(global pair* x) { x->b = two(); }
