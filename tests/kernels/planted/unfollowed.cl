// Kernels whose pointers the rewriter cannot follow.

kernel void through_a_number(global int* numbers, int shift) {
    *(global int*)((size_t)numbers + shift) = 1;
}

kernel void with_assembly(global int* numbers) {
    __asm__ volatile("" : : "r"(numbers));
    numbers[0] = 9;
}
