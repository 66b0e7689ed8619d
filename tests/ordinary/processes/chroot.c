// The program locks itself in an empty folder, with no /proc and no libraries, and carries on.
// REQUIRES: root
// RUN: %same-as-plain
#include "Inputs/fresh-work.h"
#include <sys/stat.h>
#include <unistd.h>

int main(void) {
    REQUIRE(mkdir("empty", 0700) == 0 && chroot("empty") == 0 && chdir("/") == 0);
    REQUIRE(access("/proc/self", F_OK) != 0);
    do_fresh_work();
    return 0;
}
