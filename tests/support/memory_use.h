/* For tests which show that memory stays flat. */
#ifndef BAILEY_TESTS_MEMORY_USE_H
#define BAILEY_TESTS_MEMORY_USE_H

#include "ordinary.h"

#include <unistd.h>

/* Reads the one number of pages that the format assigns. */
static inline long statm_kib(const char *format) {
    long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file && fscanf(file, format, &pages) == 1);
    fclose(file);
    return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

/* A field of /proc/self/status, named with its colon. */
static inline long status_number(const char *name) {
    FILE *status = fopen("/proc/self/status", "r");
    REQUIRE(status);
    char line[256];
    while (fgets(line, sizeof line, status) && strncmp(line, name, strlen(name)) != 0)
        continue;
    fclose(status);
    return strtol(line + strlen(name), NULL, 10);
}

static inline long resident_kib(void) {
    return statm_kib("%*d %ld");
}

static inline long address_space_kib(void) {
    return statm_kib("%ld");
}

static inline long mapping_count(void) {
    long count = 0;
    FILE *file = fopen("/proc/self/maps", "r");
    REQUIRE(file);
    for (int byte; (byte = getc(file)) != EOF;)
        count += byte == '\n';
    fclose(file);
    return count;
}

#endif
