// Slots are changed by C11 atomics, and plain slots by the __atomic and __sync built-ins.
// RUN: %same-as-plain
#include "ordinary.h"
#include <stdatomic.h>

_Atomic(operation) hook = twice;
volatile operation polled = twice;
struct job job = {"", twice, 5};

NOINLINE void show(void) {
    printf("%d %d %d\n", hook(5), polled(5), run_job(&job));
}

int main(void) {
    show();
    atomic_store(&hook, square);
    polled = negate;
    __atomic_store_n(&job.run, square, __ATOMIC_RELEASE);
    show();
    printf("%d\n", atomic_exchange(&hook, negate)(6));
    printf("%d\n", __sync_val_compare_and_swap(&job.run, square, negate)(6));
    show();

    // A failed exchange writes the value that it found into `expected`.
    operation expected = twice;
    REQUIRE(!atomic_compare_exchange_strong(&hook, &expected, square));
    printf("%d\n", expected(7));
    REQUIRE(__atomic_compare_exchange_n(&job.run, &expected, twice, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
    show();

    struct job copy = {"", square, 8};
    __atomic_load(&job.run, &copy.run, __ATOMIC_ACQUIRE);
    printf("%d\n", run_job(&copy));
    return 0;
}
