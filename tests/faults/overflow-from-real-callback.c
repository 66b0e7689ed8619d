// An overflow of a char array member carries no record, even if its source holds a real callback.
// RUN: %plain -O2 %s -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O0 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// RUN: %bailey-cc -O2 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// PLAIN: diverted
// CHECK: bailey: function-pointer:
#include "Inputs/fault.h"

struct session source = {"source", diverted};
struct session victim = {"victim", intended};
volatile size_t size = sizeof source;

int main(void) {
    memcpy(victim.name, source.name, size);
    greet(&victim);
}
