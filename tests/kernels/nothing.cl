kernel void nothing(void) {}
kernel void store(global NUMBER* x, NUMBER value) { *x = value; }
