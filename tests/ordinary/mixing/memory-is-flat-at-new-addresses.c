// Memory stays flat when callbacks are created at ever new addresses and then unmapped, as some allocators do.
// RUN: %same-as-plain
#include "memory_use.h"
#include <sys/mman.h>

enum { CHUNK = 1 << 16, CHUNKS = 2000 };

int main(void) {
    char *range = mmap(NULL, (size_t)CHUNK * CHUNKS, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(range != MAP_FAILED);
    long total = 0, before = 0;
    for (int i = 0; i < CHUNKS; i++) {
        struct job *jobs = (struct job *)(range + (size_t)i * CHUNK);
        REQUIRE(mprotect(jobs, CHUNK, PROT_READ | PROT_WRITE) == 0);
        for (int j = 0; j < 4; j++) {
            init_job(&jobs[j * 512], i + j);
            total += run_job(&jobs[j * 512]);
        }
        REQUIRE(munmap(jobs, CHUNK) == 0);
        if (i == 100)
            before = resident_kib();
    }
    printf("%ld\n", total);
    // Keeping the records of every chunk would take over 30,000 KiB.
    REQUIRE(resident_kib() - before < 4096);
    return 0;
}
