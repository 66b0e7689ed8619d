// A memcpy of the whole struct does not make a damaged slot good.
// RUN: %plain -O2 %s -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O0 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// RUN: %bailey-cc -O2 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// PLAIN: diverted
// CHECK: bailey: function-pointer:
#include "Inputs/fault.h"

int main(void) {
    struct session original = {"a", intended};
    struct session copy;
    overflow(&original);
    memcpy(&copy, &original, sizeof copy);
    greet(&copy);
}
