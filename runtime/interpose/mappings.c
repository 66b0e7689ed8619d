/* Keeps records, the stack mirror and the list of shared memory in step with the address space. As for the heap,
 * hardened code calls the __bailey_ functions, and foreign code reaches them by interposition. */
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "core/kernel.h"
#include "integrity/records.h"
#include "integrity/shared_memory.h"
#include "interpose/next.h"
#include "stack/mirror.h"

typedef void *mmap_function(void *, size_t, int, int, int, off_t);
typedef int munmap_function(void *, size_t);
typedef void *mremap_function(void *, size_t, size_t, int, ...);
typedef void *shmat_function(int, const void *, int);
typedef int shmdt_function(const void *);

static void forget_mapping(uintptr_t start, size_t size) {
    size = align_up(size, PAGE_BYTES);
    if (records_present(start, size)) {
        records_release(start, start + size);
        records_forget(start, size);
    }
    shared_memory_remove(start, size);
}

EXPORT void *__bailey_mmap(void *hint, size_t size, int protection, int flags, int descriptor, off_t offset,
                           mmap_function *named) {
    hidden_enter();
    void *start = named(hint, size, protection, flags, descriptor, offset);
    if (start == MAP_FAILED)
        return start;
    forget_mapping((uintptr_t)start, size);
    if (flags & MAP_SHARED)
        shared_memory_add((uintptr_t)start, align_up(size, PAGE_BYTES));
    return start;
}

EXPORT int __bailey_munmap(void *start, size_t size, munmap_function *named) {
    hidden_enter();
    /* Before the call, after which the range may be another thread's. These are the arguments that it would refuse. */
    if ((uintptr_t)start % PAGE_BYTES == 0 && (uintptr_t)start < USER_ADDRESS_LIMIT &&
        size <= USER_ADDRESS_LIMIT - (uintptr_t)start) {
        forget_mapping((uintptr_t)start, size);
        mirror_release((uintptr_t)start, align_up(size, PAGE_BYTES));
    }
    return named(start, size);
}

EXPORT void *__bailey_mremap(void *start, size_t old_size, size_t size, int flags, void *wanted,
                             mremap_function *named) {
    hidden_enter();
    uintptr_t old = (uintptr_t)start;
    bool shared = is_shared_memory(old);
    void *result = named(start, old_size, size, flags, wanted);
    if (result == MAP_FAILED)
        return result;
    old_size = align_up(old_size, PAGE_BYTES);
    size = align_up(size, PAGE_BYTES);
    if (result != start) {
        if (records_present(old, smaller(old_size, size)))
            records_copy((uintptr_t)result, old, smaller(old_size, size));
        forget_mapping(old, old_size);
    } else if (size < old_size) {
        forget_mapping(old + size, old_size - size);
    }
    if (shared) {
        shared_memory_remove((uintptr_t)result, size);
        shared_memory_add((uintptr_t)result, size);
    }
    return result;
}

EXPORT void *__bailey_shmat(int identifier, const void *hint, int flags, shmat_function *named) {
    hidden_enter();
    void *start = named(identifier, hint, flags);
    struct shmid_ds segment = {0};
    if (start != MAP_FAILED && KERNEL_CALL(SYS_shmctl, identifier, IPC_STAT, &segment) == 0) {
        forget_mapping((uintptr_t)start, segment.shm_segsz);
        shared_memory_add((uintptr_t)start, align_up(segment.shm_segsz, PAGE_BYTES));
    }
    return start;
}

EXPORT int __bailey_shmdt(const void *start, shmdt_function *named) {
    hidden_enter();
    forget_mapping((uintptr_t)start, shared_memory_size((uintptr_t)start));
    return named(start);
}

#ifndef BAILEY_STATIC

/* An allocator may map memory before our constructor has run, and from inside dlsym. */
static void *direct_mmap(void *hint, size_t size, int protection, int flags, int descriptor, off_t offset) {
    return (void *)syscall(SYS_mmap, hint, size, protection, flags, descriptor, offset);
}

static int direct_munmap(void *start, size_t size) {
    return (int)syscall(SYS_munmap, start, size);
}

static void *wanted_address(int flags, va_list arguments) {
    return flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(arguments, void *) : NULL;
}

static void *direct_mremap(void *start, size_t old_size, size_t size, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    void *wanted = wanted_address(flags, arguments);
    va_end(arguments);
    return (void *)syscall(SYS_mremap, start, old_size, size, flags, wanted);
}

static mmap_function *next_mmap = direct_mmap;
static munmap_function *next_munmap = direct_munmap;
static mremap_function *next_mremap = direct_mremap;

__attribute__((constructor(102))) static void find_next_definitions(void) {
    next_mmap = next_definition("mmap");
    next_munmap = next_definition("munmap");
    next_mremap = next_definition("mremap");
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXPORT void *mmap(void *hint, size_t size, int protection, int flags, int descriptor, off_t offset) {
    return __bailey_mmap(hint, size, protection, flags, descriptor, offset, next_mmap);
}
EXPORT __attribute__((alias("mmap"))) mmap_function mmap64;

EXPORT int munmap(void *start, size_t size) {
    return __bailey_munmap(start, size, next_munmap);
}

EXPORT void *mremap(void *start, size_t old_size, size_t size, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    void *wanted = wanted_address(flags, arguments);
    va_end(arguments);
    return __bailey_mremap(start, old_size, size, flags, wanted, next_mremap);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#endif
