#include "lib/faulty.h"

kernel void overrun(global int* x) {
    x[FAR] = 1;
    store_far(x);
}
