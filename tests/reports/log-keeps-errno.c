// A logged violation does not change errno, even when writing the report fails.
// RUN: %bailey-cc -O2 %s -o %t
// RUN: BAILEY_OPTIONS=on_violation=log:report=/dev/full %own-log datagram %t 2>&1 | FileCheck %s
// RUN: grep function-pointer %t.log
// CHECK: errno is kept
#include "../faults/Inputs/fault.h"

#include <errno.h>

static void look_at_errno(void) {
    mark(errno == EDOM ? "errno is kept" : "errno has changed");
}

int main(void) {
    struct session session = {"a", intended};
    write_word(session.name, sizeof session.name, (uintptr_t)look_at_errno);
    errno = EDOM;
    greet(&session);
}
