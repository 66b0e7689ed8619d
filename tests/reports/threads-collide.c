// Threads that fault at the same moment give one whole report.
// RUN: %bailey-cc -O2 %s -o %t && rm -f %t.jsonl
// RUN: for attempt in $(seq 10); do \
// RUN:     BAILEY_OPTIONS=report=%t.jsonl %aborts %t | FileCheck %s --implicit-check-not=bailey: || exit 1; done
// RUN: %records %t.jsonl | FileCheck %s --check-prefix=FILE
// CHECK: bailey: function-pointer:
// CHECK-NEXT: slot
// CHECK-NEXT: expected intended
// CHECK-NEXT: found diverted
// FILE: records=10{{$}}
#include "../faults/Inputs/fault.h"

#include <pthread.h>

#define THREADS 8

static pthread_barrier_t start;

static void *fault(void *unused) {
    struct session session = {"a", intended};
    overflow(&session);
    pthread_barrier_wait(&start);
    greet(&session);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_barrier_init(&start, NULL, THREADS);
    for (int index = 1; index < THREADS; index++)
        pthread_create(&thread, NULL, fault, NULL);
    fault(NULL);
}
