// An overflow fills one jump buffer with the contents of another, whose setjmp is just as live.
// RUN: %every-build --skip static --problem 'longjmp to a place that no setjmp left'
#include "paths.h"
#include <setjmp.h>

static jmp_buf on_error, on_login;

OPAQUE static void serve(void) {
    if (setjmp(on_error))
        return;
    memcpy(on_error, on_login, sizeof on_error);
    longjmp(on_error, 1);
}

int main(void) {
    if (setjmp(on_login))
        leave_marker();
    serve();
    return 0;
}
