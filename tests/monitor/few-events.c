// Checks that the monitor has agreed to, stores that change nothing, and returns add no events. Changes do.
// RUN: %bailey-cc -O2 -I%support %s -o %t
// RUN: %bailey run --stats -- %t same 2>&1 | FileCheck %s --check-prefix=FEW
// RUN: %bailey run --stats -- %t changing 2>&1 | FileCheck %s --check-prefix=EACH
// RUN: %bailey run --stats --returns -- %t same 2>&1 | FileCheck %s --check-prefix=RETURNS
// FEW: {{^ *events +[0-9]{1,3}$}}
// EACH: {{^ *events +100[0-9]{3}$}}
// RETURNS: {{^ *events +[2-9][0-9]{5}$}}
#include "ordinary.h"
#include <setjmp.h>

static jmp_buf buffer;

NOINLINE void set(struct job *job, operation run) {
    job->run = run;
}

NOINLINE int use(struct job *job) {
    return job->run(1) + job->run(2);
}

int main(int argc, char **argv) {
    struct job *job = malloc(sizeof *job);
    static int round, is_changing;
    is_changing = argv[1][0] == 'c';
    setjmp(buffer);
    set(job, is_changing && round % 2 ? square : twice);
    REQUIRE(use(job) >= 5);
    if (++round < 100000)
        longjmp(buffer, 1);
    free(job);
    return 0;
}
