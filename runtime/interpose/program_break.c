/* Pages that the program gives back by lowering its break are zero when it raises the break again. */
#include "interpose/libc.h"
#include "records/ranges.h"

static void forget_between(uintptr_t new_break, uintptr_t old_break) {
    uintptr_t start = align_up(new_break, PAGE_BYTES), end = align_up(old_break, PAGE_BYTES);
    if (start >= end)
        return;
    hidden_enter();
    records_release(start, end - start);
}

INTERPOSER(void *, sbrk, intptr_t change) {
    void *old = NEXT(sbrk)(change);
    if ((intptr_t)old != -1)
        forget_between((uintptr_t)old + change, (uintptr_t)old);
    return old;
}

INTERPOSER(int, brk, void *wanted) {
    void *old = NEXT(sbrk)(0);
    int result = NEXT(brk)(wanted);
    /* The kernel ignores an address below the heap, and libc calls that a success. */
    if (result == 0)
        forget_between((uintptr_t)NEXT(sbrk)(0), (uintptr_t)old);
    return result;
}
