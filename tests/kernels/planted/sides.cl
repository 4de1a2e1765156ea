// Kernels whose results depend on whether they are built with -DREFERENCE.

#ifdef REFERENCE
#define SIDES(program, reference) (reference)
#else
#define SIDES(program, reference) (program)
#endif

#define ITEM get_global_id(0)

kernel void copy(global int* to, const global int* from) {
    to[ITEM] = from[ITEM];
}

// A launch whose `step` is 3 or more is wrong at one element.
kernel void advance(const global int* unused, global int* sums, int step) {
    sums[ITEM] += step + SIDES(step >= 3 && ITEM == 42, 0);
}

kernel void make_floats(global float* to) {
    to[ITEM] = 1 + 0.0371f * (ITEM + 0.3f);
}

// The two sides differ in the last place, which the whole number magnifies.
kernel void to_fixed_point(global long* to, const global float* from, float error) {
    float x = from[ITEM];
    to[ITEM] = 0x1p32f * SIDES(nextafter(x, 9) * (ITEM == 5 ? 1 + error : 1), x);
}

kernel void floats_as_bytes(global uchar* to, const global float* from, float error) {
    float x = from[ITEM];
    ((global float*)to)[ITEM] = SIDES(nextafter(x, 9) * (ITEM == 5 ? 1 + error : 1), x);
}

kernel void approximate(global float* numbers, int count, float error) {
    numbers[ITEM] = (ITEM < count ? native_sqrt(numbers[ITEM]) : 3) * SIDES(1 + error, 1);
}

typedef struct { char tag; float2 speed; } body;

kernel void set_bodies(global body* bodies, float error) {
    bodies[ITEM].tag = 1;
    bodies[ITEM].speed = (float2)(1, 2 + SIDES(ITEM == 3 ? error : 0, 0));
    ((global char*)(bodies + ITEM))[2] = SIDES(1, 2);
}

// Each side hands out the places in an order of its own.
kernel void compact(global int* to, global int* count) {
    int place = atomic_inc(count);
    to[place] = SIDES(ITEM, get_global_size(0) - 1 - ITEM) * (place + 1);
}

kernel void crash_reference(global int* numbers, int crashes) {
    numbers[SIDES(0, (long)crashes << 40)] = 1;
}

kernel void hang_reference(volatile global int* numbers, int hangs) {
    while (SIDES(0, hangs) && numbers[1] == 1) numbers[2] = 5;
    numbers[0] = 1;
}

kernel void skip_a_write(global int* to, const global int* from) {
    if (SIDES(ITEM != 7, 1)) to[ITEM] = from[ITEM + 1] | 100;
}

kernel void paint(global int* pixels, int rows, int columns) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < columns && y < rows) pixels[y * columns + x] = x + SIDES(x == 20 && y == 5, 0);
}

kernel void set_from(global int* to, int first, int value) {
    to[first + ITEM] = value;
}

kernel void number_groups(global int* to) {
    to[ITEM] = get_group_id(0);
}

// No input has a last place to change, and the two sides round the function in two ways.
kernel void fixed_point_of_a_function(global long2* to) {
    to[ITEM] = 0x1p40f * SIDES(nextafter(exp(ITEM * .01f), 99), exp(ITEM * .01f));
}

kernel void swap_beside_a_counter(global int* to, global int* count) {
    atomic_inc(count);
    to[ITEM] = 100 + (ITEM ^ SIDES(ITEM < 2, 0));
}
