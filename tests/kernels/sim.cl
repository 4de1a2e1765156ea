#include "particle.h"

/// Multiplies each number.
kernel void scale_floats(global float* y, float by) {
    y[get_global_id(0)] *= by;
}

/// Moves each particle, and adds the wind if there is any.
kernel void drift(global particle* all, REAL seconds, global const float3* wind) {
    global particle* one = &all[get_global_id(0)];
    one->position += (one->velocity + (wind ? *wind : 0)) * (float)seconds;
    one->tag += TILE;
}
