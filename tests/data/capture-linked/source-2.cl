#include "twice.h"
kernel void work(global float* out, global const float* in) {
    out[get_global_id(0)] = twice(in[get_global_id(0)]);
}
