/* The events that begin, change and end the records of checked data. */
#include "base/kernel.h"
#include "records/data/checks.h"
#include "records/data/lent.h"
#include "records/slots/globals.h"

/* The value may be a vault's, and must not stay on the stack. */
static void wipe(volatile uintptr_t *value) {
    *value = 0;
}

/* Only a single byte is ever partly checked, so the low byte of `bits` speaks for all. */

EXPORT_COLD void __bailey_data_store_value(uintptr_t slot, uintptr_t value, uintptr_t bits, size_t size) {
    hidden_enter();
    if (slot)
        data_store((struct data){slot, size, (uint8_t)bits}, (const uint8_t *)&value);
    wipe(&value);
}

EXPORT_COLD void __bailey_data_define_value(uintptr_t slot, uintptr_t value, uintptr_t bits, size_t size) {
    hidden_enter();
    data_define((struct data){slot, size, (uint8_t)bits}, (const uint8_t *)&value, DATA_DEFINED);
    wipe(&value);
}

EXPORT_COLD void __bailey_data_forget_value(uintptr_t slot, uintptr_t value, uintptr_t bits, size_t size) {
    (void)value;
    (void)bits;
    hidden_enter();
    data_forget(slot, size);
}

struct definition {
    enum data_state state;
    bool skips_zeroes;
    bool keeps_records;
};

static struct definition definition_for(size_t size, enum data_state state) {
    return (struct definition){state, size > LARGEST_FULLY_RECORDED, false};
}

static bool define(struct data piece, void *context) {
    const struct definition *definition = context;
    if (definition->keeps_records && data_has_state(piece.start, piece.size))
        return false;
    if (!definition->skips_zeroes) {
        data_define(piece, (const uint8_t *)piece.start, definition->state);
        return false;
    }
    /* Where there is no record yet, only a byte that is not zero counts as a change. */
    for (uintptr_t end = piece.start + piece.size; piece.start < end; piece.start += piece.size) {
        piece.size = smaller(end - piece.start, PAGE_BYTES);
        if (data_first_change(piece) < piece.start + piece.size)
            data_define(piece, (const uint8_t *)piece.start, definition->state);
    }
    return false;
}

static void define_all(struct objects objects, struct definition definition) {
    hidden_enter();
    any_piece(definition.keeps_records ? objects : joined(objects), WITH_UNIONS, define, &definition);
}

static bool entrust(struct data piece, void *context) {
    (void)context;
    data_entrust(piece);
    return false;
}

static bool forget(struct data piece, void *context) {
    (void)context;
    data_forget(piece.start, piece.size);
    return false;
}

static inline __attribute__((always_inline)) void for_each_piece(struct objects objects, piece_test *action) {
    hidden_enter();
    any_piece(objects, WITH_UNIONS, action, NULL);
}

EXPORT_COLD void __bailey_data_define_objects(uintptr_t start, size_t size, const struct bailey_layout *layout) {
    define_all((struct objects){start, size, layout}, definition_for(size, DATA_DEFINED));
}

/* For objects that have memory, but have not been initialised. */
EXPORT_COLD void __bailey_data_begin(uintptr_t start, size_t size, const struct bailey_layout *layout) {
    define_all((struct objects){start, size, layout}, definition_for(size, DATA_FRESH));
}

/* For objects of which some may be alive already, as after realloc. A call's result may also be MAP_FAILED, or memory
 * that is only reserved. */
EXPORT_COLD void __bailey_data_adopt(uintptr_t start, size_t size, const struct bailey_layout *layout) {
    hidden_enter();
    if (!(size <= layout->size && start < USER_ADDRESS_LIMIT && data_has_state(start, size)) &&
        !kernel_can_read(start, size))
        return;
    struct definition definition = definition_for(size, DATA_FRESH);
    definition.keeps_records = true;
    define_all((struct objects){start, size, layout}, definition);
}

/* For an object under construction, which holds nothing yet that could be checked. */
EXPORT_COLD void __bailey_data_open(uintptr_t start, size_t size, const struct bailey_layout *layout) {
    for_each_piece((struct objects){start, size, layout}, entrust);
}

EXPORT_COLD void __bailey_data_entrust(uintptr_t start, size_t size, const struct bailey_layout *layout,
                                       const char *site) {
    hidden_enter();
    check_objects((struct objects){start, size, layout}, true, site);
    begin_loan((struct objects){start, size, layout}, (uintptr_t)__builtin_frame_address(0));
}

EXPORT_COLD void __bailey_data_take_back(uintptr_t start, size_t size, const struct bailey_layout *layout) {
    hidden_enter();
    end_loan((struct objects){start, size, layout}, (uintptr_t)__builtin_frame_address(0));
}

EXPORT_COLD void __bailey_data_forget_objects(uintptr_t start, size_t size, const struct bailey_layout *layout) {
    for_each_piece(joined((struct objects){start, size, layout}), forget);
}

/* Records a thread-local variable's initial value from its file's image, since an overflow may have come before the
 * first use. A thread may also inherit the records of an ended one, and another file may have used the variable
 * already. */
static bool define_from_image(struct data piece, void *image) {
    bool is_untouched = true;
    for (uintptr_t at = piece.start; at < piece.start + piece.size; at++)
        is_untouched &= !((*(const uint8_t *)at ^ initial_byte(image, at)) & piece.bits);
    if (!is_untouched && data_has_state(piece.start, piece.size))
        return false;
    for (uintptr_t at = piece.start; at < piece.start + piece.size; at++)
        data_define((struct data){at, 1, piece.bits}, &(uint8_t){initial_byte(image, at)}, DATA_DEFINED);
    return false;
}

static void define_thread_local(uintptr_t start, const struct bailey_layout *layout) {
    struct thread_image image;
    struct objects objects = {start, layout->size, layout};
    if (find_thread_image(start, &image))
        any_piece(objects, WITH_UNIONS, define_from_image, &image);
    else
        define_all(objects, definition_for(objects.size, DATA_DEFINED));
}

/* Called when a thread first names a thread-local variable that holds checked data. */
EXPORT_COLD void __bailey_data_register_thread_local(uintptr_t start, const struct bailey_layout *layout) {
    call_outside_domain(define_thread_local, start, layout);
}
