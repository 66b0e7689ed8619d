// Stack addresses that share a place in the record neither hide a diverted return nor keep trapping.
// RUN: %gcc -O0 %s -o %t && ulimit -S -s 1024
// RUN: stops() { %t $1 | grep diverted && not %paths -- %t $1 2>&1 | FileCheck %s --implicit-check-not=diverted; }
// RUN: stops threads && stops deep && stops fibers
// CHECK: bailey: path: return to a place other than its call
// RUN: %paths --stats -- %t fibers unharmed 2>&1 | FileCheck %s --check-prefix=TRAPS
// TRAPS: harmless traps {{[0-9][0-9]?$}}
#include "paths.h"
#include <pthread.h>
#include <sys/resource.h>
#include <ucontext.h>

enum { STACK_SIZE = 1 << 20, TURNS = 1000 };
static ucontext_t scheduler, fibers[2];
static int is_harmed;

// It makes no sensitive call, so only the copy of a return address can stop it.
ANY_STACK static void print_marker(void) {
    _exit(write(1, "diverted\n", 9) != 9);
}

// Leaves a copy in every place of the window that it passes.
static void descend(long depth) {
    if (depth)
        descend(depth - 1);
}

static void overflow_after(long depth) {
    descend(depth);
    if (is_harmed)
        DIVERT_RETURN(print_marker);
}

static void *fill_window(void *unused) {
    descend(STACK_SIZE / 32 - 1024);
    return unused;
}

static void yield(int self, int turn) {
    swapcontext(&fibers[self], &scheduler);
    if (is_harmed && turn == TURNS / 2)
        DIVERT_RETURN(print_marker);
}

static void run_fiber(int self) {
    for (int turn = 0;; turn++) {
        if (self)
            yield(1, turn);
        else
            yield(0, turn);
    }
}

static void run_fibers(void) {
    char *stacks = malloc(5L * STACK_SIZE);
    for (int index = 0; index < 2; index++) {
        getcontext(&fibers[index]);
        fibers[index].uc_stack = (stack_t){.ss_sp = stacks + 4L * index * STACK_SIZE, .ss_size = STACK_SIZE};
        makecontext(&fibers[index], (void (*)(void))run_fiber, 1, index);
    }
    for (int turn = 0; turn < 2 * TURNS; turn++)
        swapcontext(&scheduler, &fibers[turn % 2]);
}

int main(int count, char **arguments) {
    is_harmed = count == 2;
    if (!strcmp(arguments[1], "threads")) {
        pthread_t thread;
        pthread_create(&thread, NULL, fill_window, NULL);
        pthread_join(thread, NULL);
        overflow_after(0);
    } else if (!strcmp(arguments[1], "deep")) {
        REQUIRE(setrlimit(RLIMIT_STACK, &(struct rlimit){8L * STACK_SIZE, 8L * STACK_SIZE}) == 0);
        overflow_after(4 * STACK_SIZE / 32);
    } else {
        run_fibers();
    }
    return 0;
}
