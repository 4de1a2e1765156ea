#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

/* Compilers read headers only from files, so those are written to a temporary folder. */
char header_folder[] = "/tmp/repro-XXXXXX";

int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

void remove_headers(void) { nftw(header_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS); }

void make_header_folder(void) {
    check(mkdtemp(header_folder) ? CL_SUCCESS : CL_OUT_OF_RESOURCES, "mkdtemp");
    atexit(remove_headers);
}

/* Makes each folder of a path in the headers' folder, and enters the last. */
void enter(const char *path) {
    char *names = strdup(path);
    check(chdir(header_folder), "chdir");
    for (char *name = strtok(names, "/"); name; name = strtok(NULL, "/")) {
        mkdir(name, 0700);
        check(chdir(name), "chdir");
    }
    free(names);
}

void write_header(const char *folder, const char *name, const char *text) {
    enter(folder);
    FILE *file = fopen(name, "wb");
    check(file && fputs(text, file) >= 0 && fclose(file) == 0 ? CL_SUCCESS : CL_OUT_OF_RESOURCES, "writing a header");
}

/* The options with the headers' folder in the place of each byte 1. */
const char *with_folder(const char *options) {
    char *whole = (char *)allocate(strlen(options) * sizeof header_folder);
    for (; *options; options++) strncat(whole, *options == 1 ? header_folder : options, *options == 1 ? sizeof header_folder : 1);
    return whole;
}
