#include "interpose/allocators.h"

#include <malloc.h>

#include "base/dynamic.h"
#include "base/modules.h"
#include "base/next.h"
#include "process/loader.h"

RO_AFTER_START struct allocator next_allocator, first_allocator, libc_allocator;

/* A program that replaces malloc need not supply malloc_usable_size, and libc's would misread its blocks. */
static bool come_together(const struct allocator *allocator) {
    struct module module;
    if (!module_containing((uintptr_t)allocator->release, &module))
        return false;
    bool in_libc = is_system_address(&module, (uintptr_t)allocator->release);
    uintptr_t others[] = {(uintptr_t)allocator->allocate, (uintptr_t)allocator->reallocate,
                          (uintptr_t)allocator->block_size};
    for (size_t index = 0; index < sizeof others / sizeof *others; index++)
        if (!module_contains(&module, others[index]) || is_system_address(&module, others[index]) != in_libc)
            return false;
    return true;
}

static void publish(struct allocator *target, struct allocator found) {
    if (!come_together(&found))
        found.block_size = NULL;
    target->allocate = found.allocate;
    target->reallocate = found.reallocate;
    target->block_size = found.block_size;
    target->is_libc = found.block_size && is_in_libc((uintptr_t)found.release);
    __atomic_store_n(&target->release, found.release, __ATOMIC_RELEASE);
}

#ifdef BAILEY_STATIC

void *__real_malloc(size_t size);
void __real_free(void *block);
void *__real_realloc(void *block, size_t size);
/* Weak, or naming it would pull in libc's allocator beside the program's own. */
__attribute__((weak)) size_t __real_malloc_usable_size(void *block);

bool find_allocators(void) {
    publish(&next_allocator,
            (struct allocator){__real_malloc, __real_realloc, __real_free, __real_malloc_usable_size, false});
    return true;
}

#else

static struct allocator look_up(void *(*find)(const char *)) {
    return (struct allocator){find("malloc"), find("realloc"), find("free"), find("malloc_usable_size"), false};
}

bool find_allocators(void) {
    static _Thread_local volatile bool looking __attribute__((tls_model("initial-exec")));
    if (looking)
        return false;
    looking = true;
    /* By reference, since dlsym passes over an allocator that defines only versions, as libc_malloc_debug does. */
    publish(&first_allocator, (struct allocator){malloc, realloc, free, malloc_usable_size, false});
    publish(&libc_allocator, look_up(libc_definition));
    publish(&next_allocator, look_up(next_definition));
    looking = false;
    return true;
}

#endif
