// The program lowers RLIMIT_AS after it has started, to what it needs with room to spare, and carries on.
// RUN: %same-as-plain
#include "Inputs/fresh-work.h"
#include <sys/resource.h>

int main(void) {
    const rlim_t limit = (rlim_t)2 << 30;
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
    do_fresh_work();
    return 0;
}
