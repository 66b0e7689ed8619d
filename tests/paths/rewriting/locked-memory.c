// Locking all memory does not fill the record's sparse gigabytes.
// RUN: %gcc -O2 %s -o %t && %paths -- %t
#include "paths.h"
#include <errno.h>
#include <sys/resource.h>

int main(void) {
    struct rusage usage;
    // The limit on locked memory counts address space, so only root gets this far.
    REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0 || errno == ENOMEM || errno == EPERM);
    REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss < 100L * 1024);
    return 0;
}
