// What people write, and a parser may stumble over.

#if defined(__has_attribute) && __has_attribute(packed)
#define PACKED __attribute__((packed))
#else
#define PACKED
#endif
#if 0 && __has_builtin(__builtin_prefetch)
#define PREFETCHES
#endif
#if __has_include("lib/particle.h")
#define REAL float
#include "lib/particle.h"
#endif

constant int COLUMNS = 3;
typedef struct { short cells[COLUMNS]; } row;
typedef struct { uchar flag; _Alignas(16) short value; _Alignas(long) char last; } spaced;
typedef struct PACKED { char a; int b; } squeezed;

#pragma pack(push, outer, 2)
typedef struct { char a; long b; } narrow;
#pragma pack(0)
typedef struct { char a; long b; } usual;
#pragma pack(pop, outer)

typedef struct {
    char first;
#ifdef IN_THE_MIDDLE
    char middle;
#endif
    float2 vector;
    short last;
#ifdef AT_THE_END
    short end;
#endif
} roomy;

kernel void take(global row* a, global spaced* b, global squeezed* c, global narrow* d,
                 global usual* e, global particle* f, global roomy* g) {}
