// A program whose runtime writes a newer log than the monitor reads is refused, and not run with no monitor.
// RUN: %plain %s -o %t && %t | FileCheck %s --check-prefix=ALONE
// RUN: { %bailey run -- %t 2>&1; echo "status $?"; } | FileCheck %s
// ALONE: marker
// CHECK: bailey: {{.*}}writes version 3 of the event log, and this monitor reads version 2; upgrade Bailey
// CHECK-NEXT: status 126
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../runtime/abi/log.h"

int main(void) {
    syscall(SYS_madvise, LOG_REQUEST_HELLO, LOG_VERSION + 1, LOG_ADVICE, 0, 0, 0);
    puts("marker");
}
