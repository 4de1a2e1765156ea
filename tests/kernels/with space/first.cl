#include "guarded.h"
#ifdef WITH_EXTRA
#include "extra.h"
#endif
#include "guarded.h"

kernel void first(global pair* x) {
    x->a = ONE;
#ifdef BREAK_SOURCE
    mistake_in_source;
#endif
}
