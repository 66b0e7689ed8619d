// One-page mappings at scattered addresses leave nothing behind, from one thread or several, and many can be live at
// once.
// RUN: %same-as-plain -pthread
#include "memory_use.h"
#include <pthread.h>
#include <sys/mman.h>

enum { PAGE = 4096, LIVE = 1000, CHURN = 1500, THREADS = 3 };

static struct job *map_job(uintptr_t place, int n) {
    struct job *job = mmap((void *)(0x600000000000 + (place << 22)), PAGE, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(job != MAP_FAILED);
    init_job(job, n);
    return job;
}

// The threads share each 16 MiB, so one maps there while another finds it empty.
static void *churn(void *thread) {
    for (int n = 0; n < CHURN; n++) {
        struct job *job = map_job(((n / 2) * 8UL) + (uintptr_t)thread, n);
        REQUIRE(run_job(job) == nth_operation(n)(job->input));
        REQUIRE(munmap(job, PAGE) == 0);
    }
    return NULL;
}

int main(void) {
    static struct job *jobs[LIVE];
    churn(NULL);
    long mappings = mapping_count(), space = address_space_kib(), resident = resident_kib();
    for (int n = 0; n < LIVE; n++)
        jobs[n] = map_job(n * 8UL, n);
    REQUIRE(mapping_count() - mappings < LIVE + 50);
    long total = 0;
    for (int n = 0; n < LIVE; n++) {
        total += run_job(jobs[n]);
        REQUIRE(munmap(jobs[n], PAGE) == 0);
    }
    REQUIRE(address_space_kib() - space < 8 << 10);

    pthread_t threads[THREADS];
    for (uintptr_t index = 0; index < THREADS; index++)
        REQUIRE(pthread_create(&threads[index], NULL, churn, (void *)index) == 0);
    for (int index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
    REQUIRE(mapping_count() - mappings < 100 && resident_kib() - resident < 2048);
    printf("%ld\n", total);
    return 0;
}
