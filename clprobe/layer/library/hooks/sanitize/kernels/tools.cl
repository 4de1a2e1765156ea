// The kernels with which the layer keeps its marks and footprints on the device. A fill command could
// do the first, but one driver crashes if the program fills a buffer at the same time.

// Sets the bytes from `from` to `to`. Each work-item has 16 aligned bytes.
kernel void mark(global uchar* bytes, ulong from, ulong to, ulong value) {
    ulong start = (from / 16 + get_global_id(0)) * 16;
    if (start >= from && start + 16 <= to) {
        *(global uchar16*)(bytes + start) = (uchar)value;
    } else {
        for (ulong at = max(start, from); at < min(start + 16, to); at++) bytes[at] = value;
    }
}

kernel void find_zero(const global uchar16* blocks, ulong count, global uint* found) {
    if (get_global_id(0) < count && any(blocks[get_global_id(0)] == (uchar)0) && !*found) *found = 1;
}

// Lists the bits at which a run of ones starts or ends, in no order. The words of reads and those of
// writes alternate. The list's first word counts the edges, until they are more than have room.
kernel void find_edges(const global uint* words, ulong from, ulong to, global ulong* list, ulong room) {
    ulong index = from + get_global_id(0);
    if (index >= to) return;
    uint word = words[index], edges = word ^ (word << 1 | (index >= from + 2 ? words[index - 2] >> 31 : 0));
    volatile global uint* count = (volatile global uint*)list;
    for (uint bit = 0; edges && *count <= room; bit++, edges >>= 1) {
        if (!(edges & 1)) continue;
        uint place = atomic_inc(count);
        if (place < room) list[1 + place] = index * 32 + bit;
    }
}
