// The steps of the conjugate-gradient method. REAL is float or double.

/// The work-items that add up one part of a dot product.
#define GROUP 64
/// The number of those parts.
#define PARTS 4
/// A well-conditioned system needs far fewer steps than this.
constant uint MAX_STEPS = 200;

/// A symmetric matrix with three diagonals.
typedef struct {
    uint rows;
    REAL diagonal;
    REAL beside; ///< The value above and below the diagonal.
} matrix;

/// y = A x
kernel void multiply(global REAL* y, matrix a, global const REAL* x) {
    size_t i = get_global_id(0);
    REAL neighbours = (i > 0 ? x[i - 1] : 0) + (i + 1 < a.rows ? x[i + 1] : 0);
    y[i] = a.diagonal * x[i] + a.beside * neighbours;
}

/// y = a x + b y
kernel void combine(global REAL* y, REAL a, global const REAL* x, REAL b) {
    size_t i = get_global_id(0);
    y[i] = a * x[i] + b * y[i];
}

/// Each work-group leaves its part of the dot product of x and y.
__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void dot_parts(global REAL* parts, global const REAL* x, global const REAL* y, uint n) {
    local REAL sums[GROUP];
    size_t own = get_local_id(0);
    sums[own] = 0;
    for (size_t i = get_global_id(0); i < n; i += GROUP * PARTS) sums[own] += x[i] * y[i];
    for (size_t active = GROUP / 2; active > 0; active /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < active) sums[own] += sums[own + active];
    }
    if (own == 0) parts[get_group_id(0)] = sums[0];
}
