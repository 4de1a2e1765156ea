#ifdef PIPES
kernel void send(write_only pipe int out) { int packet = 7; write_pipe(out, &packet); }
kernel void receive(read_only pipe int in, global int* x) { int p = 0; read_pipe(in, &p); *x = p; }
#else
kernel void peek(read_only image2d_t image, sampler_t sampler, global uint* red) {
    *red = read_imageui(image, sampler, (int2)(1, 0)).x;
}
#endif
