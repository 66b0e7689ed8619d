// While the monitor is stopped, a call waits if it has yet to read an event that it could object to, on the fast path
// too. So does a thread that has filled the log. Nothing is lost: when the monitor goes on, it judges them all.
// RUN: %bailey-cc -O2 %s -o %t
// RUN: %python %S/Inputs/stop_monitor.py %t.shared %bailey run -- %t %t.shared correct 2>&1 \
// RUN:     | FileCheck %s --check-prefixes=CHECK,PASSED
// RUN: %python %S/Inputs/stop_monitor.py %t.shared %bailey run --stats -- %t %t.shared busy 2>&1 \
// RUN:     | FileCheck %s --check-prefixes=CHECK,BUSY,PASSED
// RUN: %python %S/Inputs/stop_monitor.py %t.shared %bailey run -- %t %t.shared forged 2>&1 \
// RUN:     | FileCheck %s --check-prefixes=CHECK,FORGED
#include "../support/ordinary.h"

#include <bailey/monitor.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>

#include "../support/hidden_memory.h"

enum { MANY_LOGS = 1000000 };

// As in Inputs/stop_monitor.py.
struct shared {
    int program;
    int may_go;
};

int main(int argc, char **argv) {
    volatile struct shared *shared = mmap(NULL, sizeof *shared, PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0);
    struct job *job = malloc(sizeof *job);
    init_job(job, 0);
    shared->program = getpid();
    for (int round = 1; !shared->may_go; round++) {
        init_job(job, round % 2);
        run_job(job);
        sched_yield();
    }

    if (strcmp(argv[2], "forged") == 0)
        forge_slot((uintptr_t)job->name + sizeof job->name, (uintptr_t)negate);
    else
        bailey_send(BAILEY_CHANNEL_FIRST_FREE, 0);
    for (int count = 0; count < MANY_LOGS && strcmp(argv[2], "busy") == 0; count++)
        bailey_send(BAILEY_CHANNEL_CALLS, 1);
    run_job(job);
    write(STDOUT_FILENO, "marker\n", strlen("marker\n"));
}

// CHECK-NOT: marker
// CHECK: the program waits for the stopped monitor
// PASSED-NEXT: marker
// BUSY: counted calls 1000000
// PASSED: status 0
// FORGED-NEXT: bailey: function-pointer: the monitor
// FORGED-NOT: marker
// FORGED: status 134
