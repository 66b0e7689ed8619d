// A function of libc, which is not recorded, is made to return after another call of the program.
// RUN: %every-build --problem 'code ran that the path does not lead to' --skip=static
#include "paths.h"

static void *volatile earlier_site;
static void *volatile callers_frame;
static volatile int is_trusted;

OPAQUE static void log_request(void) {
    earlier_site = __builtin_return_address(0);
}

OPAQUE static int compare(const void *one, const void *other);

OPAQUE static void sort(void) {
    static int numbers[] = {2, 1};
    callers_frame = __builtin_frame_address(0);
    qsort(numbers, 2, sizeof *numbers, compare);
    NO_TAIL_CALL();
}

// The return address of qsort is the nearest word below its caller's frame that leads into its caller.
OPAQUE static int compare(const void *one, const void *other) {
    void *volatile *slot = callers_frame;
    while ((size_t)((char *)*slot - (char *)sort) > 128)
        slot--;
    *slot = earlier_site;
    return 0;
}

int main(void) {
    log_request();
    if (is_trusted)
        leave_marker();
    is_trusted = 1;
    sort();
    puts("returned");
}
