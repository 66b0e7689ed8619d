// Records go back with MADV_DONTNEED, a page at a time too, and with malloc_trim, which loses none of another thread's.
// RUN: %same-as-plain -pthread
#include "memory_use.h"
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum { PAGE = 4096, ARENA = 64 << 20, JOBS = 1000000 };

static atomic_bool is_done;

// Each page of records is empty most of the time.
static void *use_and_free(void *unused) {
    for (int n = 0; !is_done; n++) {
        char *block = malloc(64 << 10);
        struct job *job = (struct job *)(block + (n % 16 * PAGE));
        init_job(job, n % 1000);
        REQUIRE(run_job(job) == nth_operation(n % 1000)(job->input));
        free(block);
    }
    return unused;
}

int main(void) {
    long before = resident_kib(), total = 0;
    for (size_t step = PAGE; step <= 1 << 20; step *= 256) {
        char *arena = mmap(NULL, ARENA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        REQUIRE(arena != MAP_FAILED);
        for (size_t done = 0; done < ARENA; done += step) {
            for (size_t page = done; page < done + step; page += PAGE)
                init_job((struct job *)(arena + page), 1);
            REQUIRE(madvise(arena + done, step, MADV_DONTNEED) == 0);
        }
        // Keeping them would take 16,384 KiB.
        REQUIRE(resident_kib() - before < 3072);
    }

    struct job **jobs = (struct job **)calloc(JOBS, sizeof *jobs);
    for (int n = 0; n < JOBS; n++)
        init_job(jobs[n] = malloc(sizeof **jobs), n);
    struct job *survivor = jobs[JOBS / 2];
    for (int n = 0; n < JOBS; n++)
        if (n != JOBS / 2)
            free(jobs[n]);
    free((void *)jobs);
    malloc_trim(0);
    REQUIRE(resident_kib() - before < 3072);
    total += run_job(survivor);

    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, use_and_free, NULL) == 0);
    for (int round = 0; round < 2000; round++)
        malloc_trim(0);
    is_done = 1;
    pthread_join(thread, NULL);
    printf("%ld\n", total);
    return 0;
}
