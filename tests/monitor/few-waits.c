// No call waits for events that only tell of stores. With no thread to read the log, each wait would be a held call.
// RUN: %bailey-cc -O2 -I%support %s -o %t
// RUN: %bailey run --verifiers 0 --stats -- %t stores 2>&1 | FileCheck %s --check-prefix=FEW
// RUN: %bailey run --verifiers 0 --stats -- %t messages 2>&1 | FileCheck %s --check-prefix=EACH
// FEW: {{^ *held calls +[0-9]{1,3}$}}
// EACH: {{^ *held calls +5[0-9]{3}$}}
#include "ordinary.h"
#include <bailey/monitor.h>
#include <unistd.h>

int main(int argc, char **argv) {
    struct job *job = malloc(sizeof *job);
    // A held call leaves nothing unread, so the call after it settles what start-up logged.
    write(-1, "", 0);
    write(-1, "", 0);
    for (int round = 0; round < 5000; round++) {
        init_job(job, round);
        run_job(job);
        if (argv[1][0] == 'm')
            bailey_send(BAILEY_CHANNEL_FIRST_FREE, 0);
        write(-1, "", 0);
    }
    free(job);
    return 0;
}
