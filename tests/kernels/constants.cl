/// The side of a tile.
#define TILE 4
#define AREA (TILE * TILE)
#define MASK (~0UL >> 1)
#define THIRD (1.0f / 3)
#define TURN (2 * M_PI)
#define TURN_F (2 * M_PI_F)
#define EPSILON FLT_EPSILON
#define lower_case -1
constant uchar WRAPPED = (uchar)257;
constant float HALF = 0.5f;
enum { FIRST = 3, SECOND };
typedef enum { RED, GREEN = AREA, GIVEN_COLOUR = GIVEN } colour;

#ifndef DEFAULT
#define DEFAULT 1
#endif
#define SUM (DEFAULT + GIVEN)

__attribute__((reqd_work_group_size(TILE, 1, 1)))
kernel void sum(global int* out) {
    if (get_global_id(0) == 0) *out = SUM;
}
