/* Sorting and searching, with a comparison that is untrusted code. */
#include "private/libc/serve.h"

/* A comparison of private data may return a private result. For public data, the order would reveal that result. */
static void check_comparison(bool is_private, const void *compare, uint32_t forbidden) {
    check_callback(this_thread->visit, compare, forbidden | (is_private ? 0 : BAILEY_HIDES_RAX));
}

void serve_qsort(bool is_private, void *base, size_t count, size_t size, __compar_fn_t compare) {
    if (count < 2 || !size)
        return;
    check_comparison(is_private, compare, NEEDS_MORE_THAN(2));
    qsort(base, count, size, compare);
}

void serve_qsort_r(void *base, size_t count, size_t size, __compar_d_fn_t compare, void *context) {
    if (count < 2 || !size)
        return;
    check_comparison(IS_PUBLIC, compare, NEEDS_MORE_THAN(3));
    qsort_r(base, count, size, compare, context);
}

/* bsearch only passes its pointers to the comparison, so they need no check. */
void *serve_bsearch(const void *key, const void *base, size_t count, size_t size, __compar_fn_t compare) {
    if (count)
        check_comparison(IS_PUBLIC, compare, NEEDS_MORE_THAN(2));
    return bsearch(key, base, count, size, compare);
}
