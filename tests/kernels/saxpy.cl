kernel void saxpy(global float* y, global const float* x, float a) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}
