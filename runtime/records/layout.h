#pragma once

#include "base/base.h"

static inline const struct bailey_run *layout_runs(const struct bailey_layout *layout) {
    return (const struct bailey_run *)(layout + 1);
}

static inline size_t slot_bytes(const struct bailey_run *run) {
    return run->kind == BAILEY_SLOT_MEMBER_POINTER ? 2 * WORD_BYTES : WORD_BYTES;
}

/* `run` and `at` name the variables that the loop declares. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_RUN(layout, run)                                                                                      \
    for (const struct bailey_run *run = layout_runs(layout); run < layout_runs(layout) + (layout)->run_count; run++)

#define FOR_EACH_WHERE(layout, wanted, run, at)                                                                        \
    FOR_EACH_RUN(layout, run)                                                                                          \
    for (uint64_t at = run->offset; (wanted) && at < run->offset + (run->count * run->stride); at += run->stride)

#define FOR_EACH_OF_KIND(layout, which, run, at) FOR_EACH_WHERE(layout, run->kind == (which), run, at)
/* Function, vtable and member pointers. */
#define FOR_EACH_SLOT(layout, run, at) FOR_EACH_WHERE(layout, run->kind < BAILEY_SLOT_HIDDEN, run, at)

#define FOR_EACH_WORD(layout, run, at)                                                                                 \
    FOR_EACH_SLOT(layout, run, slot_start)                                                                             \
    for (uint64_t at = slot_start; at < slot_start + slot_bytes(run); at += WORD_BYTES)
/* NOLINTEND(bugprone-macro-parentheses) */
