#pragma once

#include <dlfcn.h>

/* The definition that ours hides. If libc comes before us in the search order, ours hides none, and this is libc's. */
static inline void *next_definition(const char *name) {
    void *found = dlsym(RTLD_NEXT, name);
    /* A lookup that succeeds also clears the error, which must not show in the program's dlerror. */
    return found ? found : dlsym(RTLD_DEFAULT, name);
}
