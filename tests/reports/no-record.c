// A slot with no record may never have been freed, and the report does not say that it was.
// RUN: %plain -O2 %s -o %t.plain && %t.plain | grep -x diverted
// RUN: %bailey-cc -O2 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not=freed
// CHECK: bailey: stale-pointer: no record of a function, before a call in greet
#include "../faults/Inputs/fault.h"

int main(void) {
    struct session *session = calloc(1, sizeof *session);
    overflow(session);
    greet(session);
    free(session);
}
