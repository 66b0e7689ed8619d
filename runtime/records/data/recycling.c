/* A pool or a container of bytes may clear an object and hand it out again, with no store that names its type. */
#include "records/data/recycling.h"

#include <sys/mman.h>

#include "base/kernel.h"
#include "isolation/state.h"
#include "records/data/pieces.h"
#include "records/ranges.h"

static bool has_closed_pages;

/* A domain could not write the flag, and does not need it. */
void data_expect_closed_pages(void) {
    hidden_enter();
    if (!isolation_is_active())
        __atomic_store_n(&has_closed_pages, true, __ATOMIC_RELAXED);
}

/* Most closed pages are guards, which have no records. */
void data_protect(uintptr_t start, size_t size, int protection) {
    hidden_enter();
    if (!(protection & PROT_READ) && data_in_use() &&
        data_has_state(start, align_up(range_end(start, size) - start, PAGE_BYTES)))
        data_expect_closed_pages();
}

static bool allow_zeroes(struct data piece, void *context) {
    (void)context;
    data_allow_zeroes(piece.start, piece.size);
    return false;
}

/* For the result of a call that was told the size. A pool may have filled in a header of its own. */
EXPORT_COLD void __bailey_data_allow_zeroes(uintptr_t start, size_t size, const struct bailey_layout *layout) {
    hidden_enter();
    if (size <= layout->size || kernel_can_read(start, size))
        any_piece(joined((struct objects){start, size, layout}), WITH_UNIONS, allow_zeroes, NULL);
}

/* The object has records, so it is mapped. But only its start may be, and the program may have closed it. */
static bool is_all_zero(uintptr_t start, size_t size) {
    bool may_be_closed = __atomic_load_n(&has_closed_pages, __ATOMIC_RELAXED) || isolation_is_active();
    for (uintptr_t at = start; at < start + size; at++)
        if (((at == start ? may_be_closed : at % PAGE_BYTES == 0) && !kernel_can_read(at, 1)) ||
            *(const volatile uint8_t *)at)
            return false;
    return true;
}

/* With no record, only zero can be read anyway. But a record goes with a copy, and replaces the one that was there. */
static bool record_zeroes(struct data piece, void *context) {
    (void)context;
    if (piece.size <= LARGEST_FULLY_RECORDED && data_first_change(piece) == piece.start + piece.size)
        data_begin_as_zero(piece);
    return false;
}

/* For the result of any other call, which is more often a live object. An overflow rarely leaves nothing but zeroes. */
EXPORT_COLD void __bailey_data_notice_clearing(uintptr_t start, size_t size, const struct bailey_layout *layout) {
    hidden_enter();
    if (!start || start >= USER_ADDRESS_LIMIT - size)
        return;
    bool has_records = data_has_state(start, size);
    if (has_records ? is_all_zero(start, size) : kernel_can_read(start, size))
        any_piece((struct objects){start, size, layout}, WITH_UNIONS, has_records ? allow_zeroes : record_zeroes, NULL);
}
