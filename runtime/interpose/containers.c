/* libc's containers that keep copies of the caller's objects. The rest, such as tsearch, keep only pointers. A function
 * of the same name that is not libc's may mean anything, so it only gets the call. */
#include <obstack.h>
#include <search.h>

#include "interpose/holding.h"
#include "interpose/movers.h"

/* The object that is growing moves to a new chunk, and the old chunk may be freed. */
KEEPER(void, libc, _obstack_newchunk, struct obstack *stack, int growth) {
    hidden_enter();
    uintptr_t old = (uintptr_t)obstack_base(stack);
    size_t size = (uintptr_t)obstack_next_free(stack) - old;
    struct held_records held;
    bool is_held = hold_records(&held, old, records_live(old, size) ? size : 0);
    ((__typeof__(&keeping_libc__obstack_newchunk))MOVER(_obstack_newchunk).libc)(stack, growth);
    if (is_held)
        put_back_records(&held, (uintptr_t)obstack_base(stack), size);
    else
        records_catch_up((uintptr_t)obstack_base(stack), old, size);
    drop_held_records(&held);
}

KEEPER(void, next, _obstack_newchunk, struct obstack *stack, size_t growth) {
    __typeof__(&keeping_next__obstack_newchunk) next = NEXT_MOVER(_obstack_newchunk);
    if (next == MOVER(_obstack_newchunk).libc)
        keeping_libc__obstack_newchunk(stack, (int)growth);
    else
        next(stack, growth);
}
EXPORT_KEEPER(_obstack_newchunk);

#ifndef BAILEY_STATIC

KEEPER(void *, libc, lsearch, const void *key, void *elements, size_t *count, size_t size, __compar_fn_t compare) {
    size_t old_count = *count;
    void *found = ((__typeof__(&lsearch))MOVER(lsearch).libc)(key, elements, count, size, compare);
    if (*count != old_count)
        carry_records(found, key, size);
    return found;
}

KEEPER(void *, next, lsearch, const void *key, void *elements, size_t *count, size_t size, __compar_fn_t compare) {
    __typeof__(&keeping_next_lsearch) next = NEXT_MOVER(lsearch);
    return (next == MOVER(lsearch).libc ? keeping_libc_lsearch : next)(key, elements, count, size, compare);
}
EXPORT_KEEPER(lsearch);

#endif
