/* Work that makes the runtime do things for the first time: new memory, a new thread, a new stack, a relaxed call. */
#include "ordinary.h"
#include <pthread.h>
#include <ucontext.h>

static void *volatile as_data[] = {(void *)square, (void *)abs};

static void use_callbacks(void) {
    struct job local, *distant = malloc(1 << 26);
    init_job(&local, 1);
    distant[1 << 20] = local;
    printf("%d %d %d\n", run_job(&distant[1 << 20]), ((operation)as_data[0])(5), ((operation)as_data[1])(-5));
    free(distant);
}

static void *in_thread(void *unused) {
    use_callbacks();
    return unused;
}

static void do_fresh_work(void) {
    use_callbacks();

    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, in_thread, NULL) == 0);
    pthread_join(thread, NULL);

    ucontext_t caller, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = malloc(1 << 20), .ss_size = 1 << 20};
    fiber.uc_link = &caller;
    makecontext(&fiber, use_callbacks, 0);
    swapcontext(&caller, &fiber);
    free(fiber.uc_stack.ss_sp);
}
