// Each macro makes the device see something else.

#if defined cl_khr_fp64 && defined WIDEST
typedef double real;
#elif defined INTEGERS
typedef int real;
#else
typedef float real;
#endif

typedef enum { SLOW, FAST = SPEED } mode;

typedef struct {
    real mass;
#ifdef CHARGED
    float charge;
#endif
    int ages[AGES];
#ifdef TAGGED
    int tag;
#endif
} body;

kernel void weigh(global body* bodies, mode how) { bodies->mass = how; }

kernel void offset(SPACE ELEMENT* input, global int* output,
#ifdef SWAPPED
                   int second, int first
#else
                   int first, int second
#endif
#ifdef LONGER
                   , int third
#endif
) {
    *output = *input + first - second + BONUS;
}

#ifdef UNSIGNED_ROWS
typedef uint row[4];
#else
typedef int row[4];
#endif

#ifndef SHORTER
kernel void last(global row x) {}
#endif
