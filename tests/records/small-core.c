// A core file leaves out the records. Without them, a process has no more to dump than the plain build and libbailey.
// RUN: %same-as-plain
#include "ordinary.h"

int main(void) {
    struct job job;
    init_job(&job, 0);
    long dumped = 0, size = 0;
    FILE *file = fopen("/proc/self/smaps", "r");
    REQUIRE(file);
    for (char line[512]; fgets(line, sizeof line, file);) {
        if (strncmp(line, "Size:", 5) == 0)
            size = strtol(line + 5, NULL, 10);
        else if (strncmp(line, "VmFlags:", 8) == 0 && strstr(line, " wr") && !strstr(line, " dd"))
            dumped += size;
    }
    fclose(file);
    // A split stack's mirrors hold the program's own locals, and are dumped.
    REQUIRE(dumped < 70 << 10);
    printf("%d\n", run_job(&job));
    return 0;
}
