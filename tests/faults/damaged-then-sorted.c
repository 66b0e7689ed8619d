// Sorting does not make a damaged slot good.
// RUN: %plain -O2 %s -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O0 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// RUN: %bailey-cc -O2 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// PLAIN: diverted
// CHECK: bailey: function-pointer:
#include "Inputs/fault.h"

static int by_name(const void *left, const void *right) {
    return strcmp(left, right);
}

static void other(void) {
    mark("other");
}

int main(void) {
    struct session sessions[] = {{"c", other}, {"b", other}, {"a", intended}};
    overflow(&sessions[2]);
    qsort(sessions, 3, sizeof *sessions, by_name);
    greet(&sessions[0]);
}
