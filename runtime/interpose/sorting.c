/* qsort moves elements with libc's own copies, which carry no records. An array that has records is sorted through
 * pointers to its elements, and then rearranged here. */
#include <stdlib.h>

#include "integrity/records.h"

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

static int compare_indices(const void *first, const void *second, void *array) {
    return compare_elements(array, *(const size_t *)first, *(const size_t *)second);
}

static void rearrange(const struct array *array, size_t *order) {
    for (size_t start = 0; start < array->count; start++) {
        size_t place = start;
        while (order[place] != start) {
            size_t next = order[place];
            swap_elements(array, place, next);
            order[place] = place;
            place = next;
        }
        order[place] = place;
    }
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

/* False if the array has no records, and so is left to the function that the program named. */
static bool sort_with_records(struct array array) {
    hidden_enter();
    if (array.count < 2 || !records_live((uintptr_t)array.elements, array.count * array.size))
        return false;
    size_t *order = calloc(array.count, sizeof *order);
    if (!order) {
        heap_sort(&array);
        return true;
    }
    for (size_t index = 0; index < array.count; index++)
        order[index] = index;
    qsort_r(order, array.count, sizeof *order, compare_indices, &array);
    rearrange(&array, order);
    free(order);
    return true;
}

EXPORT void __bailey_qsort(void *elements, size_t count, size_t size, __compar_fn_t compare, __typeof__(qsort) *named) {
    /* The calling convention lets a comparison ignore a third argument. */
    if (!sort_with_records((struct array){elements, count, size, (comparison *)(void (*)(void))compare, NULL}))
        named(elements, count, size, compare);
}

EXPORT void __bailey_qsort_r(void *elements, size_t count, size_t size, comparison *compare, void *context,
                             __typeof__(qsort_r) *named) {
    if (!sort_with_records((struct array){elements, count, size, compare, context}))
        named(elements, count, size, compare, context);
}

#ifndef BAILEY_STATIC
/* For foreign callers. libc's qsort is itself a call to qsort_r. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
EXPORT void qsort(void *elements, size_t count, size_t size, __compar_fn_t compare) {
    __bailey_qsort_r(elements, count, size, (comparison *)(void (*)(void))compare, NULL, qsort_r);
}
#endif
