#include <CL/cl.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

cl_device_id device;
cl_context context;
cl_command_queue queue;
cl_int status;

void check(cl_int result, const char *what) {
    if (result == CL_SUCCESS) return;
    fprintf(stderr, "%s failed with status %d\n", what, result);
    exit(2);
}

/* Opens the first device whose name or platform has these words. If none has and they are not required,
   opens the first device. */
void open_device(const char *words, int are_required) {
    cl_platform_id platforms[64];
    cl_uint platform_count, device_count;
    char name[1024], platform[1024], driver[1024];
    int fits = 0;
    check(clGetPlatformIDs(64, platforms, &platform_count), "clGetPlatformIDs");
    for (cl_uint p = 0; p < platform_count && p < 64 && !fits; p++) {
        cl_device_id devices[64];
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, devices, &device_count)) continue;
        check(clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof platform, platform, NULL), "clGetPlatformInfo");
        for (cl_uint d = 0; d < device_count && d < 64 && !fits; d++) {
            check(clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL), "clGetDeviceInfo");
            fits = strstr(name, words) || strstr(platform, words);
            if (fits || !device) device = devices[d];
        }
    }
    if (!device || (are_required && !fits)) {
        fprintf(stderr, "There is no device with \"%s\" in its name or its platform's\n", words);
        exit(2);
    }
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "clGetDeviceInfo");
    check(clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof driver, driver, NULL), "clGetDeviceInfo");
    printf("On %s, with the driver %s\n", name, driver);
    fflush(stdout);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "clCreateContext");
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "clCreateCommandQueue");
}

unsigned char *allocate(size_t bytes) {
    unsigned char *memory = calloc(bytes + 1, 1);
    check(memory ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "calloc");
    return memory;
}

unsigned char *from_base64(const char *text, size_t bytes) {
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    unsigned char values[256] = {0}, *data = allocate(bytes);
    unsigned bits = 0, count = 0;
    for (int value = 0; value < 64; value++) values[(unsigned char)letters[value]] = (unsigned char)value;
    for (size_t done = 0; done < bytes; text++) {
        bits = bits << 6 | values[(unsigned char)*text];
        if ((count += 6) >= 8) data[done++] = (unsigned char)(bits >> (count -= 8));
    }
    return data;
}

cl_program from_source(const char *source) {
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "clCreateProgramWithSource");
    return program;
}

/* Prints the compiler's log if a step of the build has failed. */
void check_build(cl_int result, cl_program program, const char *what) {
    size_t size = 0;
    if (result != CL_SUCCESS && program && !clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size)) {
        char *log = (char *)allocate(size);
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
        fprintf(stderr, "%s\n", log);
    }
    check(result, what);
}

cl_mem new_buffer(cl_mem_flags flags, size_t bytes, unsigned char *contents) {
    cl_mem buffer = clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, bytes, contents, &status);
    check(status, "clCreateBuffer");
    return buffer;
}

cl_mem sub_buffer(cl_mem buffer, size_t offset, size_t bytes) {
    cl_buffer_region region = {offset, bytes};
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    check(status, "clCreateSubBuffer");
    return part;
}

/* The image has these contents, or else shows the buffer of its description. */
cl_mem new_image(cl_mem_flags flags, cl_image_format format, cl_image_desc shape, unsigned char *contents) {
    cl_mem image = clCreateImage(context, flags | (contents ? CL_MEM_COPY_HOST_PTR : 0), &format, &shape, contents, &status);
    check(status, "clCreateImage");
    return image;
}

unsigned char *read_buffer(cl_mem buffer, size_t bytes) {
    unsigned char *contents = allocate(bytes);
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, contents, 0, NULL, NULL), "clEnqueueReadBuffer");
    return contents;
}

unsigned char *read_image(cl_mem image, size_t width, size_t height, size_t depth, size_t bytes) {
    size_t origin[3] = {0, 0, 0}, region[3] = {width, height, depth};
    unsigned char *contents = allocate(bytes);
    check(clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, contents, 0, NULL, NULL), "clEnqueueReadImage");
    return contents;
}

typedef enum { SIGNED, UNSIGNED, FLOATING } Kind;

/* A lane of a vector or a field of a struct, in every element of one argument. */
typedef struct {
    const char *argument, *path;
    Kind kind;
    size_t size, element_size;
    /* The field's places in an element. It has several if it is in an array. */
    const size_t *offsets;
    size_t offset_count;
    /* The errors that are allowed, the size of a typical result, and a few units in the last place. */
    double relative, absolute, typical, rounding;
} Field;

/* The memory of one argument before the launch, as it should be afterwards, and as it is. */
typedef struct {
    const unsigned char *before, *expected, *found;
    size_t bytes;
} Results;

uint64_t bits_at(const unsigned char *memory, Field field) {
    union { uint8_t u8; uint16_t u16; uint32_t u32; uint64_t u64; } it;
    memcpy(&it, memory, field.size);
    return field.size == 1 ? it.u8 : field.size == 2 ? it.u16 : field.size == 4 ? it.u32 : it.u64;
}

long double number_of(uint64_t bits, Field field) {
    union { uint32_t u32; uint64_t u64; float f32; double f64; } it;
    uint64_t sign = (uint64_t)1 << (8 * field.size - 1);
    if (field.kind == UNSIGNED) return bits;
    if (field.kind == SIGNED) return (long double)(bits & ~sign) - (bits & sign);
    if (field.size == 8) return it.u64 = bits, it.f64;
    if (field.size == 4) return it.u32 = (uint32_t)bits, it.f32;
    /* A half's bits in a float's places give its value over 2 to the 112. */
    it.u32 = (uint32_t)((bits & sign) << 16 | (bits & 0x7fff) << 13 | ((bits & 0x7c00) == 0x7c00 ? 0x7f800000 : 0));
    return it.f32 * 0x1p112f;
}

/* A computed NaN has only its quiet bit set, or on NVIDIA every bit but the sign. Any other holds data. */
int is_computed_nan(uint64_t bits, Field field) {
    uint64_t quiet = (uint64_t)1 << (field.size == 2 ? 9 : field.size == 4 ? 22 : 51);
    return isnan(number_of(bits, field)) && (bits % (2 * quiet) == quiet || bits == UINT64_MAX >> (65 - 8 * field.size));
}

long double distance(uint64_t one, uint64_t other, Field field) {
    if (one == other || (is_computed_nan(one, field) && is_computed_nan(other, field))) return 0;
    long double difference = number_of(one, field) - number_of(other, field);
    return isnan(difference) ? INFINITY : difference < 0 ? -difference : difference;
}

/* Says how many times its tolerance a number's error is, if rounding may have caused it. That is so if the error
   is small beside the typical result, or beside the number that a small step is added to. Otherwise gives 0 for
   a right number, and -1 for a wrong one. */
long double judge(uint64_t before, uint64_t expected, uint64_t found, Field field) {
    long double error = distance(expected, found, field), step = distance(before, expected, field);
    if (error <= field.absolute) return 0;
    if (field.kind != FLOATING || isinf(error)) return -1;
    long double size = distance(expected, 0, field), tolerance = field.relative * size;
    long double fit = error <= tolerance ? 0 : error <= field.relative * field.typical ? error / tolerance : -1;
    if (step <= field.absolute || step <= field.rounding * size || error <= field.rounding * size) return fit;
    if (distance(before, found, field) == 0) return -1;
    return fit == 0 && error > step / 8 ? 8 * error / step : fit;
}

/* Some of a field's numbers, and the place of the first. */
typedef struct { size_t count, first; } Tally;

void add(Tally *tally, size_t at) {
    if (tally->count++ == 0) tally->first = at;
}

/* Prints the field's first wrong number, and says whether it has any. */
int differs(Field field, Results results) {
    enum { DECADES = 7 };
    Tally wrong = {0, 0}, skipped = {0, 0}, excused[DECADES] = {{0, 0}};
    size_t changed = 0, untouched = 0;
    for (size_t element = 0; element < results.bytes; element += field.element_size) {
        for (size_t index = 0; index < field.offset_count; index++) {
            size_t at = element + field.offsets[index];
            if (at + field.size > results.bytes) continue;
            uint64_t before = bits_at(results.before + at, field), expected = bits_at(results.expected + at, field);
            uint64_t found = bits_at(results.found + at, field);
            int is_changed = distance(before, expected, field) > 0;
            long double fit = judge(before, expected, found, field);
            changed += is_changed;
            untouched += is_changed && found == before;
            if (fit < 0) add(&wrong, at);
            else if (is_changed && found == before) add(&skipped, at);
            for (int decade = 0; decade < DECADES && fit >= 1; decade++, fit /= 10) add(&excused[decade], at);
        }
    }
    /* Rounding explains a few errors, and ten times fewer that are ten times as large. Nor does it explain
       that most of the changes are not made. */
    int are_few = 1;
    size_t by_chance = changed < 64 ? 1 + changed / 32 : 3;
    for (size_t decade = 0, share = changed / 8; decade < DECADES; decade++, share /= 10) {
        are_few &= excused[decade].count <= share + by_chance;
    }
    if (wrong.count == 0 && !are_few) wrong = excused[0];
    if (wrong.count == 0 && 2 * untouched > changed) wrong = skipped;
    if (wrong.count == 0) return 0;
    uint64_t found = bits_at(results.found + wrong.first, field), expected = bits_at(results.expected + wrong.first, field);
    int digits = field.kind != FLOATING ? 20 : field.size == 8 ? 17 : 9;
    printf("%s[%zu]%s is %.*Lg, and should be %.*Lg. Its bits are %#llx, not %#llx. Wrong numbers: %zu or more\n",
           field.argument, wrong.first / field.element_size, field.path, digits, number_of(found, field), digits,
           number_of(expected, field), (unsigned long long)found, (unsigned long long)expected, wrong.count);
    return 1;
}
