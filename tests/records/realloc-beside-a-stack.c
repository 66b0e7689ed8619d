// A small realloc of a block with callbacks does not go through the whole block, even where a fiber's stack shares its
// part of the heap, or a run of them would take quadratic work. Sixteen times the size takes about as many steps.
// RUN: %bailey-cc -O2 -I%support %s -o %t -pthread && %t | FileCheck %s
// RUN: %t threads | FileCheck %s
// UNSUPPORTED: monitored
// CHECK: flat
#include "single_step.h"
#include <malloc.h>
#include <pthread.h>
#include <ucontext.h>

enum { STACK = 32 << 10, SMALL = 1024, LARGE = 16 * SMALL };

static struct job *jobs;
static size_t count;

static void fiber(void) {
    struct job job;
    init_job(&job, 1);
    REQUIRE(run_job(&job) == 16);
}

static void add_job(void) {
    REQUIRE(jobs = realloc(jobs, (count + 1) * sizeof *jobs));
    init_job(&jobs[count++], 1);
}

// The least of a few, since one step in many does move the block.
static long steps_to_add_at(size_t wanted) {
    long least = 0;
    for (size_t attempt = 0; attempt < 3; attempt++) {
        while (count < wanted + (3 * attempt))
            add_job();
        long steps = count_steps(add_job).all;
        least = least && least < steps ? least : steps;
    }
    return least;
}

static void *do_nothing(void *unused) {
    return unused;
}

int main(int argc, char **argv) {
    static ucontext_t back, context;
    pthread_t thread;
    REQUIRE(argc == 1 || (pthread_create(&thread, NULL, do_nothing, NULL) == 0 && pthread_join(thread, NULL) == 0));
    REQUIRE(mallopt(M_MMAP_THRESHOLD, 16 << 20) && getcontext(&context) == 0);
    context.uc_stack = (stack_t){.ss_sp = malloc(STACK), .ss_size = STACK};
    context.uc_link = &back;
    makecontext(&context, fiber, 0);
    swapcontext(&back, &context);

    long small = steps_to_add_at(SMALL), large = steps_to_add_at(LARGE);
    printf("%ld steps, then %ld: %s\n", small, large, large < 2 * small ? "flat" : "growing");
    return run_job(&jobs[0]) != 16;
}
