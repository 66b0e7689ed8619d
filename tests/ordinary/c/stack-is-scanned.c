// A conservative collector finds its roots on the machine stack, and a local lies within the stack's bounds.
// RUN: %same-as-plain --sees-stack
#include "ordinary.h"
#include <pthread.h>

static uintptr_t low, high, hidden[8];

NOINLINE void allocate(void **roots) {
    for (size_t index = 0; index < COUNT(hidden); index++) {
        roots[index] = malloc(16);
        hidden[index] = ~(uintptr_t)roots[index];
    }
}

NOINLINE int count_reachable(void) {
    int count = 0;
    for (size_t index = 0; index < COUNT(hidden); index++) {
        volatile uintptr_t *word = __builtin_frame_address(0);
        while ((uintptr_t)word < high && ~*word != hidden[index])
            word++;
        count += (uintptr_t)word < high;
    }
    return count;
}

static void *mutate(void *unused) {
    pthread_attr_t attributes;
    void *base = NULL;
    size_t size = 0;
    REQUIRE(pthread_getattr_np(pthread_self(), &attributes) == 0 &&
            pthread_attr_getstack(&attributes, &base, &size) == 0);
    low = (uintptr_t)base, high = low + size;
    void *roots[COUNT(hidden)];
    allocate(roots);
    printf("%d reachable, within bounds: %d\n", count_reachable(), (uintptr_t)roots - low < size);
    for (size_t index = 0; index < COUNT(roots); index++)
        free(roots[index]);
    return unused;
}

int main(void) {
    pthread_t thread;
    mutate(NULL);
    return pthread_create(&thread, NULL, mutate, NULL) || pthread_join(thread, NULL);
}
