/* This library's own memcpy and memmove, which are libc's. libbailey's would look for records of code pointers to carry
 * along, and untrusted memory has none. */
#include "base/copy.h"

void *memcpy(void *destination, const void *source, size_t size) {
    return (*HIDDEN_AT(copy_function *, BAILEY_MEMCPY))(destination, source, size);
}

void *memmove(void *destination, const void *source, size_t size) {
    return (*HIDDEN_AT(copy_function *, BAILEY_MEMMOVE))(destination, source, size);
}
