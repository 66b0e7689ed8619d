#include "show.h"

#include <stdio.h>

void show(const char *name, long value) {
    printf("%s = %ld\n", name, value);
    fflush(stdout);
}

void show_real(const char *name, double value) {
    printf("%s = %.9g\n", name, value);
    fflush(stdout);
}
