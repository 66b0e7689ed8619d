/* Copies of strings, between libc's memory and the public region. A copy of NULL is NULL. */
#pragma once

#include <stdlib.h>

#include "base/base.h"

/* Zeroed public memory for the runtime's own use. It ends the process if there is none. */
void *lasting_block(size_t size);
/* The same text gives the same copy, which is never freed. */
char *lasting_text(const char *text);
void *lasting_copy(const void *bytes, size_t size);
/* The thread's next copy for the same portal replaces it. */
char *brief_text(const char *portal, const char *text);
/* The caller frees it. NULL, with errno set, if there is no room. */
char *public_copy(const char *text);

/* In libc's heap. The copy is terminated even if the original changes meanwhile. */
char *trusted_copy(const char *text);

static inline void free_variable(void *variable) {
    if (*(void **)variable)
        free(*(void **)variable);
}
#define FREED __attribute__((cleanup(free_variable)))
