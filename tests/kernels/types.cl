enum state { IDLE, BUSY = 1 << 4, ALSO_BUSY = BUSY };
typedef float real;
typedef struct __attribute__((aligned(32))) wide { short x; } wide;
typedef struct { char c; wide w; int i; } __attribute__((packed)) tight;
typedef union { uchar byte; uint words[3]; float2 pair; } cell;

typedef struct {
    char type;
    real3 position;
    enum state state;
    tight tight;
    cell cells[2];
    struct { uchar low; long high; } range;
    union { int whole; float fraction; };
    real grid[2][BUSY / 8 + 1];
    char _pad0;
} everything;

typedef struct { char type; real3 position; } start;

kernel void set_all(global everything* all, start from) {
    global everything* it = &all[1];
    it->type = from.type, it->position = from.position, it->state = BUSY;
    it->tight.c = 5, it->tight.w.x = 6, it->tight.i = 7;
    it->cells[1].words[2] = 8, it->range.high = 9, it->fraction = 10, it->grid[1][2] = 11;
    it->_pad0 = 12;
}
