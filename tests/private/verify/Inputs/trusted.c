#include "trusted.h"

#include <stdio.h>

void read_secret(BAILEY_PRIVATE char *secret, size_t size) {
    snprintf(secret, size, "SECRET-MARKER");
}
