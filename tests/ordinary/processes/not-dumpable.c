// The program turns off PR_SET_DUMPABLE, which closes much of /proc/self to it, and carries on.
// RUN: %same-as-plain
#include "Inputs/fresh-work.h"
#include <sys/prctl.h>

int main(void) {
    printf("%d\n", prctl(PR_GET_DUMPABLE));
    REQUIRE(prctl(PR_SET_DUMPABLE, 0) == 0);
    do_fresh_work();
    printf("%d\n", prctl(PR_GET_DUMPABLE));
    return 0;
}
