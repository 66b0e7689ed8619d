// OpenSSL's async jobs run the program's code on their own stacks, and copy its argument block with a callback inside.
// RUN: %same-as-plain -lcrypto
#include "ordinary.h"
#include <openssl/async.h>

static int job_main(void *argument) {
    struct job *given = argument, local;
    int total = 0;
    for (int round = 0; round < 3; round++) {
        init_job(&local, given->input * 3 + round);
        ASYNC_pause_job();
        total += run_job(&local) + run_job(given);
    }
    return total;
}

int main(void) {
    ASYNC_JOB *running[3] = {NULL};
    ASYNC_WAIT_CTX *wait = ASYNC_WAIT_CTX_new();
    for (int turn = 0; turn < 12; turn++) {
        struct job argument;
        init_job(&argument, turn);
        int result = 0;
        int state = ASYNC_start_job(&running[turn % 3], wait, &result, job_main, &argument, sizeof argument);
        REQUIRE(state == (turn < 9 ? ASYNC_PAUSE : ASYNC_FINISH));
        printf("%d\n", result);
    }
    ASYNC_WAIT_CTX_free(wait);
    return 0;
}
