// One thread damages a slot that another has stored, and a third calls it.
// RUN: %plain -O2 %s -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O0 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// RUN: %bailey-cc -O2 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// PLAIN: diverted
// CHECK: bailey: function-pointer:
#include "Inputs/fault.h"

#include <pthread.h>

static void *damage(void *session) {
    overflow(session);
    return NULL;
}

static void *use(void *session) {
    greet(session);
    return NULL;
}

int main(void) {
    struct session session = {"a", intended};
    pthread_t thread;
    pthread_create(&thread, NULL, damage, &session);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, use, &session);
    pthread_join(thread, NULL);
}
