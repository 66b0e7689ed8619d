// One source file writes structs with callbacks to a pipe, and another reads them.
// RUN: %same-as-plain --object=SENDER
#include "ordinary.h"
#include <unistd.h>

void send_job(int descriptor, int number);

#ifdef SENDER
void send_job(int descriptor, int number) {
    struct job job;
    init_job(&job, number);
    REQUIRE(write(descriptor, &job, sizeof job) == sizeof job);
}
#else
int main(void) {
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    struct job job;
    init_job(&job, 2);
    for (int number = 0; number < 4; number++) {
        send_job(ends[1], number);
        REQUIRE(read(ends[0], &job, sizeof job) == sizeof job);
        printf("%d\n", run_job(&job));
    }
    return 0;
}
#endif
