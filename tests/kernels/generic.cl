#define JOIN(a, b) a##b
#define VECTOR(type, lanes) JOIN(type, lanes)

typedef REAL real;
typedef struct { int a, b; } plain;
typedef struct { char tag; real scale; INDEX at; VECTOR(REAL, 2) shift; } params;
typedef union { REAL number; uchar bytes[sizeof(REAL)]; } bits;

kernel void apply(global real* x, params with, global bits* last) {
    x[with.at] = x[with.at] * with.scale + with.shift.y + with.tag;
    last->number = x[with.at];
}

kernel void sizes(global plain* out) { out->a = sizeof(REAL), out->b = sizeof(INDEX); }
