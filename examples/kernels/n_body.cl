/// The bodies that a work-group reads at a time.
#define TILE 16

/// A point mass.
typedef struct {
    float3 position;
    float3 velocity;
    float mass;
} body;

typedef struct {
    float seconds;   ///< The length of one step.
    float softening; ///< Keeps the pull between close bodies finite.
} settings;

/// Adds the pull of all bodies to each one's velocity. A work-group reads them a tile at a time.
__attribute__((reqd_work_group_size(TILE, 1, 1)))
kernel void accelerate(global body* bodies, local float4* tile, settings with) {
    float3 here = bodies[get_global_id(0)].position, pull = 0;
    for (size_t first = 0; first < get_global_size(0); first += TILE) {
        global const body* other = &bodies[first + get_local_id(0)];
        tile[get_local_id(0)] = (float4)(other->position, other->mass);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < TILE; i++) {
            float3 way = tile[i].xyz - here;
            float nearness = rsqrt(dot(way, way) + with.softening);
            pull += way * (tile[i].w * nearness * nearness * nearness);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    bodies[get_global_id(0)].velocity += pull * with.seconds;
}

/// Moves each body along its velocity.
kernel void advance(global body* bodies, float seconds) {
    global body* one = &bodies[get_global_id(0)];
    one->position += one->velocity * seconds;
}
