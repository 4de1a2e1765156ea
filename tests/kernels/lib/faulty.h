void store_far(global int* x) {
    x[FAR + 1] = 2;
}
