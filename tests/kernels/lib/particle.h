#pragma once

/// A point that moves.
typedef struct {
    uchar tag;
    float3 position;
    float3 velocity;
    REAL mass; ///< In kilograms.
} particle;
