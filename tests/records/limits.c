// When the kernel refuses Bailey memory, the message names the limit that was hit.
// RUN: %plain -O2 -I%support %s -o %t.plain && %bailey-cc -O2 -I%support %s -o %t
// RUN: for limit in space data mappings; do %t.plain $limit || exit 1; done
// RUN: %refuses 1 "(ulimit -v, RLIMIT_AS)" %t space
// RUN: %refuses 1 "(ulimit -d, RLIMIT_DATA)" %t data
// RUN: test "$(cat /proc/sys/vm/max_map_count)" -gt 2000000 || %refuses 1 "raise vm.max_map_count" %t mappings
#include "ordinary.h"
#include <sys/mman.h>
#include <sys/resource.h>

enum { PAGE = 4096, MOST_MAPPINGS = 2100000 };

int main(int argc, char **argv) {
    const size_t size = 64 << 20;
    char *range = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(argc == 2 && range != MAP_FAILED);
    if (strcmp(argv[1], "mappings") == 0) {
        // Neighbours that differ are not merged.
        for (int count = 0; count < MOST_MAPPINGS; count++)
            if (mmap(NULL, PAGE, count % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
                break;
    } else {
        REQUIRE(setrlimit(strcmp(argv[1], "space") == 0 ? RLIMIT_AS : RLIMIT_DATA, &(struct rlimit){size, size}) == 0);
    }
    struct job *job = (struct job *)(range + (size / 2));
    init_job(job, 0);
    return run_job(job) != 6;
}
