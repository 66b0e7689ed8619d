#pragma once

#include "records/data_table.h"
#include "records/layout.h"

/* A row of objects of one type, perhaps cut short. With no layout, every byte is checked. Compiled code passes null
 * for an address that turned out not to be checked data. */
struct objects {
    uintptr_t start;
    size_t size;
    const struct bailey_layout *layout;
};

/* Objects that are checked throughout become one piece, for work that treats every byte alike. */
static inline struct objects joined(struct objects objects) {
    const struct bailey_run *first = objects.layout && objects.layout->run_count ? layout_runs(objects.layout) : NULL;
    if (first && BAILEY_DATA_BYTES(first->kind) == objects.layout->size && BAILEY_DATA_BITS(first->kind) == ALL_BITS)
        objects.layout = NULL;
    return objects;
}

typedef bool piece_test(struct data piece, void *context);

enum { WITHOUT_UNIONS = 0, WITH_UNIONS = BAILEY_DATA_IN_UNION };

/* Stops at the first piece of checked data that passes the test. */
static inline __attribute__((always_inline)) bool any_piece(struct objects objects, unsigned unions, piece_test *test,
                                                            void *context) {
    if (!objects.start)
        return false;
    if (!objects.layout)
        return test((struct data){objects.start, objects.size, ALL_BITS}, context);
    for (size_t object = 0; object < objects.size; object += objects.layout->size) {
        FOR_EACH_WHERE(objects.layout, (run->kind & BAILEY_DATA_IN_UNION) <= unions, run, offset) {
            size_t at = object + offset;
            if (at >= objects.size)
                break;
            size_t size = smaller(BAILEY_DATA_BYTES(run->kind), objects.size - at);
            if (test((struct data){objects.start + at, size, BAILEY_DATA_BITS(run->kind)}, context))
                return true;
        }
    }
    return false;
}
