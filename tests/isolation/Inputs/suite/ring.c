// `syscall` and exceptions enter ring 0. If nothing brought the program back, every other scenario would still pass.
#include "suite.h"

static void expect_ring(void) {
    unsigned selector = 0;
    __asm__ volatile("mov %%cs, %0" : "=r"(selector));
    EXPECT(selector % 4 == (strcmp(mechanism_name, "smap-ring0") == 0 ? 0 : mechanism == SMAP ? 1 : 3));
}

static void expect_ring_in_handler(int number) {
    expect_ring();
}

static void *expect_ring_in_thread(void *unused) {
    expect_ring();
    return NULL;
}

WORKS(stays_in_its_ring, SMAP | PLAIN | SEALED) {
    expect_ring();
    make_vault();
    getppid();
    expect_ring();

    handle(SIGUSR1, expect_ring_in_handler, 0);
    raise(SIGUSR1);
    expect_ring();
    handle(SIGTRAP, expect_ring_in_handler, 0);
    __asm__ volatile("int3");
    expect_ring();

    in_thread(expect_ring_in_thread, NULL);
    pid_t child = fork();
    expect_ring();
    if (child == 0)
        _exit(0);
    expect_clean_exit(child);
}
