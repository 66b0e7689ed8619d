// A slot that an overlapping memmove has moved is still exact.
// RUN: %plain -O2 %s -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O0 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// RUN: %bailey-cc -O2 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// PLAIN: diverted
// CHECK: intended
// CHECK: bailey: function-pointer:
#include "Inputs/fault.h"

static volatile size_t count = 2;

int main(void) {
    struct session sessions[3] = {{"a", abort}, {"b", intended}};
    memmove(sessions + 1, sessions, count * sizeof *sessions);
    greet(&sessions[2]);
    overflow(&sessions[2]);
    greet(&sessions[2]);
}
