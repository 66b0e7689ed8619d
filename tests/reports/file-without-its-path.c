// The report file is still written when its path no longer works, as after chroot. It takes no low descriptor.
// RUN: rm -rf %t && mkdir -p %t/logs && cd %t && %bailey-cc -O2 %s -o program
// RUN: BAILEY_OPTIONS=report=logs/report.jsonl %aborts ./program
// RUN: %records moved/report.jsonl | FileCheck %s
// CHECK: kind=function-pointer
// CHECK: records=1
#include "../faults/Inputs/fault.h"

int main(void) {
    if (dup(STDOUT_FILENO) != 3 || rename("logs", "moved") != 0)
        return 1;
    struct session session = {"a", intended};
    overflow(&session);
    greet(&session);
}
