// Moving a damaged slot with realloc does not make it good.
// RUN: %plain -O2 %s -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O0 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// RUN: %bailey-cc -O2 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// PLAIN: diverted
// CHECK: bailey: function-pointer:
#include "Inputs/fault.h"

int main(void) {
    struct session *session = malloc(sizeof *session);
    session->greet = intended;
    overflow(session);
    greet(realloc(session, 1 << 20));
}
