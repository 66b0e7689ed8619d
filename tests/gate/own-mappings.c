// What the program maps among Bailey's zones is its own, even where the kernel chose the place.
// RUN: %bailey-cc -O1 -I%support %s -o %t && %t && %run %t
#include "Inputs/raw.h"

#include <bailey/monitor.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hidden_memory.h"

#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
#define MEBIBYTE (1UL << 20)
#define POOL_BYTES (1UL << 38)

static void grow_in_zone(void) {
    char *own = mmap((void *)REGION_ZONE_START + (1UL << 40), MEBIBYTE, PROT_WRITE, ANONYMOUS, -1, 0);
    own = mremap(own, MEBIBYTE, 2 * MEBIBYTE, 0);
    REQUIRE(own != MAP_FAILED && mprotect(own + MEBIBYTE, MEBIBYTE, PROT_READ) == 0);
    REQUIRE(munmap(own, 2 * MEBIBYTE) == 0);
}

/* The kernel works downwards, through every zone and the gaps in hidden memory. */
static void fill_address_space(void) {
    int zeroes = open("/dev/zero", O_RDONLY);
    int in_hidden_gaps = 0;
    for (char *pool = NULL; (pool = mmap(NULL, POOL_BYTES, PROT_NONE, ANONYMOUS, -1, 0)) != MAP_FAILED;) {
        REQUIRE(mprotect(pool, MEBIBYTE, PROT_READ | PROT_WRITE) == 0 && read(zeroes, pool, 1) == 1);
        in_hidden_gaps += (uintptr_t)pool - hidden_base() < HIDDEN_LIMIT;
    }
    REQUIRE(in_hidden_gaps > 0);
}

int main(void) {
    struct job *job = malloc(sizeof *job);
    init_job(job, 0);
    grow_in_zone();
    fill_address_space();
    if (bailey_is_monitored()) {
        uintptr_t taken[] = {record_of((uintptr_t)&job->run), hidden_base() + BAILEY_VALUES,
                             hidden_base() + HIDDEN_LOG};
        for (size_t index = 0; index < COUNT(taken); index++)
            REQUIRE(RAW(SYS_mprotect, taken[index] & -4096, 4096, PROT_READ | PROT_WRITE) == -EPERM);
    }
    return run_job(job) != 6;
}
