#pragma once

int in_header(constant int* numbers, int index) {
    return numbers[index]; // out-of-bounds read c
}
