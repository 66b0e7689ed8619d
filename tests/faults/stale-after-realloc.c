// The place that realloc moved a slot from is stale.
// RUN: %plain -O2 %s -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O0 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// RUN: %bailey-cc -O2 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// PLAIN: diverted
// CHECK: bailey: stale-pointer:
#include "Inputs/fault.h"

static struct session *volatile old;
static void *volatile blocks[2];

int main(void) {
    old = malloc(sizeof *old);
    old->greet = intended;
    blocks[0] = malloc(sizeof *old);
    blocks[1] = realloc(old, 1 << 20);
    overflow(old);
    greet(old);
}
