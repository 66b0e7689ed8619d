/* Functions that glibc has in several versions. The linker would give us those of the glibc that Bailey was built with,
 * and the program may have been built with a newer one. So they are looked up as the runtime is loaded. */
#pragma once

#include <dlfcn.h>

/* Defines the pointer found_NAME, which is null if libc lacks the function. A failure must not show in dlerror. */
#define LOOKED_UP(type, name, parameters, search)                                                                      \
    static type(*found_##name) parameters; /* NOLINT(bugprone-macro-parentheses) */                                    \
    __attribute__((constructor)) static void find_##name(void) {                                                       \
        found_##name = search;                                                                                         \
        if (!found_##name)                                                                                             \
            dlerror();                                                                                                 \
    }
