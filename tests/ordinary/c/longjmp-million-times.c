// longjmp leaves deep calls a million times, as Lua's errors do, without using up any stack.
// RUN: %same-as-plain
#include "ordinary.h"
#include <setjmp.h>

struct handler {
    struct handler *previous;
    jmp_buf buffer;
    volatile int status;
} *innermost;

NOINLINE int descend(int depth) {
    struct job job;
    init_job(&job, depth);
    if (depth == 0) {
        innermost->status = run_job(&job);
        _longjmp(innermost->buffer, 1);
    }
    return descend(depth - 1) + run_job(&job);
}

NOINLINE int protected_call(operation body, int argument) {
    struct handler handler = {innermost};
    innermost = &handler;
    if (_setjmp(handler.buffer) == 0)
        body(argument);
    innermost = handler.previous;
    return handler.status;
}

int main(void) {
    struct job survivor;
    init_job(&survivor, 1);
    printf("%d\n", protected_call(descend, 1000));

    // This frame never returns between jumps, so only the jump itself can give the stack back.
    struct handler handler = {NULL};
    innermost = &handler;
    static int jumps;
    _setjmp(handler.buffer);
    if (++jumps <= 1000000)
        descend(jumps % 6);
    printf("%d %d\n", jumps, run_job(&survivor));
    return 0;
}
