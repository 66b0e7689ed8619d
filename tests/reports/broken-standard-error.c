// With standard error closed, or a pipe that nobody reads, the process still dies by SIGABRT and the file is written.
// RUN: %bailey-cc -O2 %s -o %t && rm -f %t.jsonl
// RUN: BAILEY_OPTIONS=report=%t.jsonl %aborts %t
// RUN: BAILEY_OPTIONS=report=%t.jsonl %aborts %t pipe
// RUN: %records %t.jsonl | FileCheck %s
// CHECK: records=2
#include "../faults/Inputs/fault.h"

int main(int argc, char **argv) {
    int ends[2];
    if (argc == 1)
        close(STDERR_FILENO);
    else if (pipe(ends) != 0 || close(ends[0]) != 0 || dup2(ends[1], STDERR_FILENO) < 0)
        return 1;
    struct session session = {"a", intended};
    overflow(&session);
    greet(&session);
}
