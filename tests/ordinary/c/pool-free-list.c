// A free list threads its links through the callbacks of released blocks, like SQLite's lookaside.
// RUN: %same-as-plain -fno-strict-aliasing
#include "ordinary.h"

struct link {
    struct link *next;
};
struct timer {
    operation expire;
    int delay;
};

_Alignas(16) char lookaside[4][32];
struct link *free_list;

NOINLINE void release(void *block) {
    ((struct link *)block)->next = free_list;
    free_list = block;
}

NOINLINE void *acquire(void) {
    struct link *block = free_list;
    free_list = block->next;
    return block;
}

NOINLINE int fire(const struct timer *timer) {
    return timer->expire(timer->delay);
}

int main(void) {
    for (int i = 0; i < 4; i++)
        release(lookaside[i]);
    for (int round = 0; round < 6; round++) {
        struct timer *a = acquire(), *b = acquire();
        a->expire = nth_operation(round);
        a->delay = round;
        memcpy(b, a, sizeof *b);
        release(a);
        printf("%d\n", fire(b));
        release(b);
    }
    return 0;
}
