/* Keeps records, the stack mirror and the list of shared memory in step with the address space. As for the heap,
 * hardened code calls the __bailey_ functions, and foreign code reaches them by interposition. None may touch
 * protected memory. */
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "base/kernel.h"
#include "interpose/deputies.h"
#include "interpose/libc.h"
#include "interpose/movers.h"
#include "records/locking.h"
#include "records/mirror.h"
#include "records/ranges.h"
#include "records/shared_memory.h"

typedef void *mmap_function(void *, size_t, int, int, int, off_t);
typedef int munmap_function(void *, size_t);
typedef void *mremap_function(void *, size_t, size_t, int, ...);
typedef void *shmat_function(int, const void *, int);
typedef int shmdt_function(const void *);

static void *wanted_address(int flags, va_list arguments) {
    return flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(arguments, void *) : NULL;
}

#ifdef BAILEY_STATIC

#define NEXT_MAPPER(name) ((name##_function *)NEXT_MOVER(name))
#define NEXT_MMAP(name) ((mmap_function *)NEXT_MOVER(name))

#else

/* An allocator may map memory before start-up has found libc's functions, and from inside dlsym. */
static void *direct_mmap(void *hint, size_t size, int protection, int flags, int descriptor, off_t offset) {
    return (void *)libc_result(KERNEL_CALL(SYS_mmap, hint, size, protection, flags, descriptor, offset));
}

static int direct_munmap(void *start, size_t size) {
    return (int)libc_result(KERNEL_CALL(SYS_munmap, start, size));
}

static void *direct_mremap(void *start, size_t old_size, size_t size, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    void *wanted = wanted_address(flags, arguments);
    va_end(arguments);
    return (void *)libc_result(KERNEL_CALL(SYS_mremap, start, old_size, size, flags, wanted));
}

#define NEXT_MAPPER(name) NEXT_OR(name, direct_##name)
#define NEXT_MMAP(name) NEXT_MAPPER(mmap)

#endif

/* Hardened code usually names one of these, and is then passed straight to the next definition. */
mmap_function keeping_next_mmap, keeping_next_mmap64;
munmap_function keeping_next_munmap;
mremap_function keeping_next_mremap;

EXPORT void *__bailey_mmap(void *hint, size_t size, int protection, int flags, int descriptor, off_t offset,
                           mmap_function *named) {
    hidden_enter();
    if (mmap_is_refused((uintptr_t)hint, size, flags))
        return (void *)fail_with(EPERM);
    /* The kernel would honour a hint in the room that the records keep free. */
    if (!(flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) &&
        (overlaps_hidden_memory((uintptr_t)hint, size) || is_protected((uintptr_t)hint, size)))
        hint = NULL;
    if (named == keeping_next_mmap)
        named = NEXT_MMAP(mmap);
    if (named == keeping_next_mmap64)
        named = NEXT_MMAP(mmap64);
    void *start = named(hint, size, protection, flags, descriptor, offset);
    if (start == MAP_FAILED)
        return start;
    forget_mapping((uintptr_t)start, size);
    if ((flags & MAP_TYPE) == MAP_DROPPABLE)
        droppable_memory_add((uintptr_t)start, align_up(size, PAGE_BYTES));
    else if (flags & MAP_SHARED)
        shared_memory_add((uintptr_t)start, align_up(size, PAGE_BYTES));
    return start;
}

/* One switch of the records' key serves all of this. */
static void forget_for_good(uintptr_t start, size_t size) {
    HIDDEN_WRITING;
    release_with_mirror(start, size);
    shared_memory_remove(start, size);
    if (locks_by_page())
        unlock_copies(start, size);
}

EXPORT int __bailey_munmap(void *start, size_t size, munmap_function *named) {
    hidden_enter();
    if (is_protected((uintptr_t)start, size))
        return (int)fail_with(EPERM);
    if (IS_OUR_MOVER(munmap, named))
        named = NEXT_MAPPER(munmap);
    /* Records go first: once unmapped, the range may be another thread's. The test skips what munmap refuses. */
    if ((uintptr_t)start % PAGE_BYTES || (uintptr_t)start >= USER_ADDRESS_LIMIT ||
        size > USER_ADDRESS_LIMIT - (uintptr_t)start)
        return named(start, size);
    forget_for_good((uintptr_t)start, align_up(size, PAGE_BYTES));
    int result = named(start, size);
    chunks_retire((uintptr_t)start, size);
    return result;
}

EXPORT void *__bailey_mremap(void *start, size_t old_size, size_t size, int flags, void *wanted,
                             mremap_function *named) {
    hidden_enter();
    uintptr_t old = (uintptr_t)start;
    if (mremap_is_refused(old, old_size, size, flags, (uintptr_t)wanted))
        return (void *)fail_with(EPERM);
    if (IS_OUR_MOVER(mremap, named))
        named = NEXT_MAPPER(mremap);
    bool shared = is_shared_memory(old);
    bool droppable = shared && is_droppable_memory(old);
    CHUNKS_PINNED(start, old_size);
    void *result = named(start, old_size, size, flags, wanted);
    if (result == MAP_FAILED)
        return result;
    old_size = align_up(old_size, PAGE_BYTES);
    size = align_up(size, PAGE_BYTES);
    if (result != start) {
        records_catch_up((uintptr_t)result, old, smaller(old_size, size));
        forget_mapping(old, old_size);
    } else if (size < old_size) {
        forget_mapping(old + size, old_size - size);
    }
    if (shared) {
        shared_memory_remove((uintptr_t)result, size);
        (droppable ? droppable_memory_add : shared_memory_add)((uintptr_t)result, size);
    }
    return result;
}

EXPORT void *__bailey_shmat(int identifier, const void *hint, int flags, shmat_function *named) {
    hidden_enter();
    if (shmat_is_refused(identifier, (uintptr_t)hint, flags))
        return (void *)fail_with(EPERM);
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
    if (is_protected((uintptr_t)start, 1))
        return (int)fail_with(EINVAL);
    forget_mapping((uintptr_t)start, shared_memory_size((uintptr_t)start));
    return named(start);
}

#define MMAP_INTERPOSER(name)                                                                                          \
    KEEPER(void *, next, name, void *hint, size_t size, int protection, int flags, int descriptor, off_t offset) {     \
        return __bailey_mmap(hint, size, protection, flags, descriptor, offset, NEXT_MMAP(name));                      \
    }                                                                                                                  \
    EXPORT_KEEPER(name);

MMAP_INTERPOSER(mmap)
MMAP_INTERPOSER(mmap64)

KEEPER(int, next, munmap, void *start, size_t size) {
    return __bailey_munmap(start, size, NEXT_MAPPER(munmap));
}
EXPORT_KEEPER(munmap);

KEEPER(int, libc, munmap, void *start, size_t size) {
    return __bailey_munmap(start, size, MOVER(munmap).libc);
}

#define MREMAP_KEEPER(which, function)                                                                                 \
    KEEPER(void *, which, mremap, void *start, size_t old_size, size_t size, int flags, ...) {                         \
        va_list arguments;                                                                                             \
        va_start(arguments, flags);                                                                                    \
        void *wanted = wanted_address(flags, arguments);                                                               \
        va_end(arguments);                                                                                             \
        return __bailey_mremap(start, old_size, size, flags, wanted, function);                                        \
    }

MREMAP_KEEPER(next, NEXT_MAPPER(mremap))
EXPORT_KEEPER(mremap);
MREMAP_KEEPER(libc, MOVER(mremap).libc)

INTERPOSER(void *, shmat, int identifier, const void *hint, int flags) {
    if (shmat_is_refused(identifier, (uintptr_t)hint, flags))
        return (void *)fail_with(EPERM);
    return NEXT(shmat)(identifier, hint, flags);
}
