typedef enum { ADD, SUBTRACT = -1 } operation;
typedef global int* counter;

kernel void numbers(global long* out, char a, unsigned short b, int c, ulong d, float3 e, uchar16 f,
                    operation g) {
    out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e.z, out[5] = f.sf, out[6] = g;
}

kernel void pointers(counter sum, constant int table[], global const int (*rows)[2],
                     local int* scratch, global const void* any, global const half* halves) {
    scratch[1] = table[1] + rows[1][0];
    *sum = scratch[1] + *(global const int*)any + (*(global const ushort*)halves >> 13);
}

kernel void optional(global int* out, global const int* first, global const void* second) {
    *out = (first ? *first : 0) + (second ? *(global const int*)second : 0);
}

#define FILL(T) kernel void fill_##T(global T* x, T value) { x[get_global_id(0)] = value; }
FILL(int)
FILL(float)

// PoCL has macros of these names.
kernel void normalize(global float* x, float length) { *x /= length; }

kernel void self(global int* type, int fn, int self, int self_) { *type = fn * 100 + self * 10 + self_; }
kernel void kernels(global int* x) { *x = 1; }
kernel void two_words(global int* x) { *x = 2; }
kernel void twoWords(global int* x) { *x = 3; }
kernel void two_words2(global int* x) { *x = 4; }

typedef struct { size_t length; } unportable;
kernel void left_out(global unportable* x) { x->length = 0; }

// The checks must not see this.
#define value 0
