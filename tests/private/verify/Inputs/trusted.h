#include <bailey/private.h>
#include <stddef.h>

BAILEY_TRUSTED void read_secret(BAILEY_PRIVATE char *secret, size_t size);
