// The first rollback at each place is reported, and the rest are counted. A C program needs no C++ runtime for it.
// RUN: %bailey-cc -g -O1 %s -o %t && %bailey-cc -g -O1 -fbailey-guard %s -o %t.guarded
// RUN: rm -f %t.guard.json %t.pkey.json
// RUN: BAILEY_OPTIONS=report=%t.guard.json %t.guarded 2>&1 | FileCheck %s --implicit-check-not=bailey:
// RUN: %on-keys env BAILEY_OPTIONS=report=%t.pkey.json %t 2>&1 | FileCheck %s --implicit-check-not=bailey:
// RUN: %records %t.guard.json | FileCheck %s --check-prefix=JSON
// RUN: %records %t.pkey.json | FileCheck %s --check-prefix=JSON
// CHECK: bailey: domain: {{.*}} in stray_write ({{.*}}report.c
// CHECK: bailey: domain: {{.*}} in read_null ({{.*}}report.c
// CHECK: bailey: function-pointer: overwritten before a call in greet (
// CHECK: 300 rollbacks
// CHECK-COUNT-3: bailey: repeats: {{.*}}100

// JSON: kind=domain
// JSON: function=stray_write
// JSON: action=rollback
// JSON: kind=function-pointer
// JSON: action=rollback
// JSON: kind=repeats
// JSON: count=100
// JSON: records=6

// RUN: %aborts %t.guarded limited | FileCheck %s --check-prefix=LIMIT
// RUN: %aborts %on-keys %t limited | FileCheck %s --check-prefix=LIMIT
// LIMIT: bailey: domain: {{.*}}limit
// LIMIT-NOT: 300 rollbacks
#include "../faults/Inputs/fault.h"

#include <bailey/domain.h>

static long stray_write(void *place) {
    return *(volatile char *)place = 1;
}

static long read_null(void *place) {
    return *(volatile char *)place;
}

static long divert(void *unused) {
    struct session session = {.greet = intended};
    overflow(&session);
    greet(&session);
    return 0;
}

int main(int argc, char **argv) {
    bailey_domain_options options = {.size = sizeof options, .rollback_limit = argc > 1 ? 299 : 0};
    bailey_domain *domain = bailey_domain_create(&options);
    static char outside[100];
    int rollbacks = 0;
    for (int round = 0; round < 100; round++) {
        rollbacks += bailey_domain_call(domain, stray_write, outside + round, NULL);
        rollbacks += bailey_domain_call(domain, read_null, NULL, NULL);
        rollbacks += bailey_domain_call(domain, divert, NULL, NULL);
    }
    fprintf(stderr, "%d rollbacks\n", rollbacks);
}
