// Each kernel has one work-item for each element. `size` is the bytes of an element.

kernel void copy_bytes(global const uchar* from, global uchar* into, uint size) {
    for (uint i = get_global_id(0) * size; i < (get_global_id(0) + 1) * size; i++) into[i] = from[i];
}

kernel void spin(global volatile uint* counter, uint rounds) {
    for (uint i = 0; i < rounds; i++) *counter += 1;
}

#ifdef IMAGE
#ifdef cl_khr_3d_image_writes
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#endif

#if DIMENSIONS == 1
#define PLACE(x, y, z) (int)(x)
#elif DIMENSIONS == 2
#define PLACE(x, y, z) (int2)((int)(x), (int)(y))
#else
#define PLACE(x, y, z) (int4)((int)(x), (int)(y), (int)(z), 0)
#endif

#define X get_global_id(0)
#define Y get_global_id(1)
#define Z get_global_id(2)
#define INDEX (X + get_global_size(0) * (Y + get_global_size(1) * Z))

// Drivers differ on what a missing channel reads as, so `channels` masks those.
kernel void load_pixels(read_only IMAGE from, global uint4* into, uint4 channels) {
    into[INDEX] = channels & read_imageui(from, PLACE(X, Y, Z));
}

#ifndef OF_BUFFER
// Reads the pixel to the right, which the sampler clamps to the edge.
kernel void sample_pixels(read_only IMAGE from, global uint4* into, uint4 channels, sampler_t sampler) {
    into[INDEX] = channels & read_imageui(from, sampler, PLACE(X + 1, Y, Z));
}
#endif

#if !defined(VOLUME) || defined(cl_khr_3d_image_writes)
kernel void store_pixels(global const uint4* from, write_only IMAGE into) {
    write_imageui(into, PLACE(X, Y, Z), from[INDEX]);
}
#endif
#endif
