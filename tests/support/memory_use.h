/* For tests which show that memory stays flat. */
#ifndef BAILEY_TESTS_MEMORY_USE_H
#define BAILEY_TESTS_MEMORY_USE_H

#include "ordinary.h"

#include <unistd.h>

static inline long resident_kib(void) {
    long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file && fscanf(file, "%*d %ld", &pages) == 1);
    fclose(file);
    return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

#endif
