// No repeat is lost when threads log at once.
// RUN: %bailey-cc -O2 %s -o %t
// RUN: BAILEY_OPTIONS=on_violation=log %t 2>&1 > /dev/null | FileCheck %s --implicit-check-not=bailey:
// CHECK: bailey: function-pointer:
// CHECK: bailey: repeats: 100 times in all
#include "../faults/Inputs/fault.h"

#include <pthread.h>

static void *fault(void *unused) {
    struct session session = {"a", intended};
    overflow(&session);
    for (int round = 0; round < 25; round++)
        greet(&session);
    return unused;
}

int main(void) {
    pthread_t threads[4];
    for (int index = 0; index < 4; index++)
        pthread_create(&threads[index], NULL, fault, NULL);
    for (int index = 0; index < 4; index++)
        pthread_join(threads[index], NULL);
}
