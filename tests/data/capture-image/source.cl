kernel void work(global float4* buffer, read_only image1d_buffer_t image) {
        int id = get_global_id(0) + 4 * get_global_id(1);
        buffer[8 + id] = read_imagef(image, 7 - id);
    }