/* With MOVERS defined, foreign code that moves an array of jobs. Otherwise, code that makes the jobs and runs them. */
#include "ordinary.h"

#define JOB_COUNT 40

enum way {
    MEMCPY,
    OLD_MEMCPY,
    MEMMOVE,
    MEMPCPY,
    BCOPY,
    MEMCCPY,
    WMEMCPY,
    WMEMMOVE,
    WMEMPCPY,
    MEMCPY_CHK,
    MEMMOVE_CHK,
    MEMPCPY_CHK,
    WMEMCPY_CHK,
    WMEMMOVE_CHK,
    WMEMPCPY_CHK,
    QSORT,
    QSORT_R,
    REALLOC,
    REALLOCARRAY,
    LSEARCH,
    OBSTACK,
    MREMAP,
    WAY_COUNT
};

/* Untyped, so that nothing is offered. The block has room for twice the jobs. It returns where they are now. */
typedef void *mover(enum way way, void *block);
mover move_jobs;

#ifdef MOVERS
#include <obstack.h>
#include <search.h>
#include <sys/mman.h>
#include <wchar.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

/* Under other names, so that the compiler calls just these. */
#define DECLARE(name, ...) void *call_##name(__VA_ARGS__) __asm__(#name)
#define DECLARE_COPY(name) DECLARE(name, void *, void *, size_t, size_t)
DECLARE_COPY(memcpy);
DECLARE_COPY(memmove);
DECLARE_COPY(mempcpy);
DECLARE_COPY(bcopy);
DECLARE_COPY(wmemcpy);
DECLARE_COPY(wmemmove);
DECLARE_COPY(wmempcpy);
DECLARE_COPY(__memcpy_chk);
DECLARE_COPY(__memmove_chk);
DECLARE_COPY(__mempcpy_chk);
DECLARE_COPY(__wmemcpy_chk);
DECLARE_COPY(__wmemmove_chk);
DECLARE_COPY(__wmempcpy_chk);
#ifdef __PIE__
#define old_memcpy call_memmove
#else
DECLARE(old_memcpy, void *, void *, size_t, size_t);
#define old_memcpy call_old_memcpy
__asm__(".symver old_memcpy, memcpy@GLIBC_2.2.5");
#endif

static int by_input(const void *a, const void *b) {
    return ((const struct job *)b)->input - ((const struct job *)a)->input;
}

static int by_input_r(const void *a, const void *b, void *context) {
    return context ? by_input(a, b) : 0;
}

NOINLINE static void insert(const struct job *job, struct job *jobs, size_t *count) {
    lsearch(job, jobs, count, sizeof *job, by_input);
}

static void *insert_each(struct job *to, const struct job *from) {
    size_t count = 0;
    for (int index = 0; index < JOB_COUNT; index++)
        insert(&from[index], to, &count);
    return to;
}

static void *copy_until(char *to, const char *from, size_t size) {
    REQUIRE(memccpy(to, from, 'a', size) == to + 1);
    for (int absent = 0; absent <= UINT8_MAX; absent++)
        if (!memchr(from, absent, size))
            return memccpy(to, from, absent, size) ? NULL : to;
    return NULL;
}

static void *grow_in_obstack(void *jobs, size_t size) {
    static struct obstack stack;
    obstack_init(&stack);
    obstack_grow(&stack, jobs, size);
    for (int step = 0; step < 4; step++)
        obstack_blank(&stack, 100000);
    return obstack_finish(&stack);
}

static void *remap(void *jobs, size_t size) {
    const size_t page = 4096;
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    call_memcpy(pages, jobs, size, 0);
    return mremap(pages, page, 100 * page, MREMAP_MAYMOVE);
}

void *move_jobs(enum way way, void *block) {
    const size_t size = JOB_COUNT * sizeof(struct job);
    const size_t wide = size / sizeof(wchar_t);
    char *apart = (char *)block + size;
    char *overlapping = (char *)block + sizeof(struct job);
    switch (way) {
    case MEMCPY:
        return call_memcpy(apart, block, size, 0);
    case OLD_MEMCPY:
        return old_memcpy(overlapping, block, size, 0);
    case MEMMOVE:
        return call_memmove(overlapping, block, size, 0);
    case MEMPCPY:
        return (char *)call_mempcpy(apart, block, size, 0) - size;
    case BCOPY:
        return call_bcopy(block, overlapping, size, 0), overlapping;
    case MEMCCPY:
        return copy_until(apart, block, size);
    case WMEMCPY:
        return call_wmemcpy(apart, block, wide, 0);
    case WMEMMOVE:
        return call_wmemmove(overlapping, block, wide, 0);
    case WMEMPCPY:
        return (char *)call_wmempcpy(apart, block, wide, 0) - size;
    case MEMCPY_CHK:
        return call___memcpy_chk(apart, block, size, size);
    case MEMMOVE_CHK:
        return call___memmove_chk(overlapping, block, size, size);
    case MEMPCPY_CHK:
        return (char *)call___mempcpy_chk(apart, block, size, size) - size;
    case WMEMCPY_CHK:
        return call___wmemcpy_chk(apart, block, wide, wide);
    case WMEMMOVE_CHK:
        return call___wmemmove_chk(overlapping, block, wide, wide);
    case WMEMPCPY_CHK:
        return (char *)call___wmempcpy_chk(apart, block, wide, wide) - size;
    case QSORT:
        return qsort(block, JOB_COUNT, sizeof(struct job), by_input), block;
    case QSORT_R:
        return qsort_r(block, JOB_COUNT, sizeof(struct job), by_input_r, block), block;
    case REALLOC:
        return realloc(block, 1 << 20);
    case REALLOCARRAY:
        return reallocarray(block, 1 << 10, 1 << 10);
    case LSEARCH:
        return insert_each((struct job *)apart, block);
    case OBSTACK:
        return grow_in_obstack(block, size);
    default:
        return remap(block, size);
    }
}
#else
/* The destination starts with other callbacks, so that only the right records can pass, even in a foreign program. */
void try_each_way(mover *move) {
    for (enum way way = 0; way < WAY_COUNT; way++) {
        struct job *jobs = calloc(2 * (size_t)JOB_COUNT, sizeof *jobs);
        for (int index = 0; index < 2 * JOB_COUNT; index++)
            init_job(&jobs[index], index);
        jobs = move(way, jobs);
        long sum = 0;
        for (int index = 0; index < JOB_COUNT; index++)
            sum += (long)index * run_job(&jobs[index]);
        printf("%d: %ld\n", way, sum);
        fflush(stdout);
    }
}
#endif
