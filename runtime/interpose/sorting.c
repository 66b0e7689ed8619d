/* qsort moves elements with libc's own copies, which carry no records. An array that has records is sorted through
 * references to its elements, and then rearranged here. */
#include <errno.h>
#include <stdlib.h>

#include "interpose/libc.h"
#include "interpose/movers.h"
#include "records/ranges.h"
#include "records/slots/entries.h"

typedef int comparison(const void *, const void *, void *);

struct array {
    char *elements;
    size_t count;
    size_t size;
    comparison *compare;
    void *context;
};

static char *element(const struct array *array, size_t index) {
    return array->elements + (index * array->size);
}

static void swap_elements(const struct array *array, size_t first, size_t second) {
    char *left = element(array, first);
    char *right = element(array, second);
    records_swap((uintptr_t)left, (uintptr_t)right, array->size);
    for (size_t index = 0; index < array->size; index++) {
        char byte = left[index];
        left[index] = right[index];
        right[index] = byte;
    }
}

static int compare_elements(const struct array *array, size_t first, size_t second) {
    return array->compare(element(array, first), element(array, second), array->context);
}

static void sift_down(const struct array *array, size_t root, size_t end) {
    for (size_t child = (2 * root) + 1; child < end; root = child, child = (2 * root) + 1) {
        if (child + 1 < end && compare_elements(array, child, child + 1) < 0)
            child++;
        if (compare_elements(array, root, child) >= 0)
            return;
        swap_elements(array, root, child);
    }
}

/* qsort cannot fail, so this needs no memory. */
static void heap_sort(const struct array *array) {
    for (size_t root = array->count / 2; root-- > 0;)
        sift_down(array, root, array->count);
    for (size_t end = array->count; end-- > 1;) {
        swap_elements(array, 0, end);
        sift_down(array, 0, end);
    }
}

/* An element, with what its comparison needs, since qsort passes no context. */
struct reference {
    size_t index;
    const struct array *array;
};

static int compare_references(const void *first, const void *second) {
    const struct reference *left = first;
    return compare_elements(left->array, left->index, ((const struct reference *)second)->index);
}

static void rearrange(const struct array *array, struct reference *order) {
    for (size_t start = 0; start < array->count; start++) {
        size_t place = start;
        while (order[place].index != start) {
            size_t next = order[place].index;
            swap_elements(array, place, next);
            order[place].index = place;
            place = next;
        }
        order[place].index = place;
    }
}

typedef void sort_function(void *, size_t, size_t, __compar_fn_t);
typedef void sort_r_function(void *, size_t, size_t, comparison *, void *);

/* A program may count its allocations, and libc's qsort makes none for a small array. */
#define REFERENCES_ON_STACK 128

static __attribute__((noinline)) void sort_references(const struct array *array, sort_function *sort) {
    bool is_small = array->count <= REFERENCES_ON_STACK;
    struct reference on_stack[is_small ? array->count : 1];
    int saved_errno = errno;
    struct reference *order = is_small ? on_stack : calloc(array->count, sizeof *order);
    errno = saved_errno;
    if (!order) {
        heap_sort(array);
        return;
    }
    for (size_t index = 0; index < array->count; index++)
        order[index] = (struct reference){index, array};
    /* Old records there must not be taken for a reason to sort the references in this way too. */
    records_forget((uintptr_t)order, array->count * sizeof *order);
    sort(order, array->count, sizeof *order, compare_references);
    rearrange(array, order);
    if (!is_small)
        free(order);
}

static bool has_records(const void *elements, size_t count, size_t size) {
    hidden_enter();
    return count >= 2 && records_live((uintptr_t)elements, count * size);
}

/* A hardened qsort carries the records by itself. */
EXPORT void __bailey_qsort(void *elements, size_t count, size_t size, __compar_fn_t compare, sort_function *named) {
    if (!has_records(elements, count, size) || (named != MOVER(qsort).libc && is_hardened_code((uintptr_t)named))) {
        named(elements, count, size, compare);
        return;
    }
    /* The calling convention lets a comparison ignore a third argument. */
    sort_references(&(struct array){elements, count, size, (comparison *)(void (*)(void))compare, NULL}, named);
}

KEEPER(void, libc, qsort, void *elements, size_t count, size_t size, __compar_fn_t compare) {
    __bailey_qsort(elements, count, size, compare, MOVER(qsort).libc);
}

KEEPER(void, first, qsort, void *elements, size_t count, size_t size, __compar_fn_t compare) {
    __bailey_qsort(elements, count, size, compare, MOVER(qsort).first);
}

KEEPER(void, next, qsort, void *elements, size_t count, size_t size, __compar_fn_t compare) {
    __bailey_qsort(elements, count, size, compare, NEXT_MOVER(qsort));
}
EXPORT_KEEPER(qsort);

/* Only libc's qsort_r is known to take its arguments in this order: BSD's has the last two swapped. */
EXPORT void __bailey_qsort_r(void *elements, size_t count, size_t size, comparison *compare, void *context,
                             sort_r_function *named) {
    bool is_libc = MOVER(qsort).libc && past_plt(named) == MOVER(qsort_r).libc;
    if (is_libc && has_records(elements, count, size))
        sort_references(&(struct array){elements, count, size, compare, context}, MOVER(qsort).libc);
    else
        named(elements, count, size, compare, context);
}

KEEPER(void, libc, qsort_r, void *elements, size_t count, size_t size, comparison *compare, void *context) {
    __bailey_qsort_r(elements, count, size, compare, context, MOVER(qsort_r).libc);
}

KEEPER(void, first, qsort_r, void *elements, size_t count, size_t size, comparison *compare, void *context) {
    __bailey_qsort_r(elements, count, size, compare, context, MOVER(qsort_r).first);
}

#ifdef BAILEY_STATIC
/* Naming it would pull in libc's qsort beside a program's own. */
WEAK_REAL(qsort_r);
extern __attribute__((weak)) void __real_qsort_r(void);
#endif

KEEPER(void, next, qsort_r, void *elements, size_t count, size_t size, comparison *compare, void *context) {
    __bailey_qsort_r(elements, count, size, compare, context, NEXT_MOVER(qsort_r));
}
EXPORT_KEEPER(qsort_r);
