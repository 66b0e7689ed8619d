/* The events that begin, change and end the records of checked data. */
#include "data/checks.h"
#include "integrity/globals.h"

EXPORT_COLD void __bailey_data_define_value(uintptr_t slot, uintptr_t value, uintptr_t bits, size_t size) {
    hidden_enter();
    /* Only a single byte is ever partly checked. */
    if (slot)
        data_define((struct data){slot, size, (uint8_t)bits}, (const uint8_t *)&value);
}

static bool define(struct data piece, void *context) {
    (void)context;
    data_define(piece, (const uint8_t *)piece.start);
    return false;
}

static bool define_if_new(struct data piece, void *context) {
    return !data_has_state(piece.start, piece.size) && define(piece, context);
}

static bool lend(struct data piece, void *context) {
    (void)context;
    data_lend(piece);
    return false;
}

static bool take_back(struct data piece, void *context) {
    (void)context;
    data_take_back(piece);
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
    for_each_piece((struct objects){start, size, layout}, define);
}

/* For objects of which some may be alive already, as after realloc. */
EXPORT_COLD void __bailey_data_adopt(uintptr_t start, size_t size, const struct bailey_layout *layout) {
    for_each_piece((struct objects){start, size, layout}, define_if_new);
}

/* For an object under construction, which holds nothing yet that could be checked. */
EXPORT_COLD void __bailey_data_open(uintptr_t start, size_t size, const struct bailey_layout *layout) {
    for_each_piece((struct objects){start, size, layout}, lend);
}

EXPORT_COLD void __bailey_data_lend(uintptr_t start, size_t size, const struct bailey_layout *layout,
                                    const char *site) {
    hidden_enter();
    check_objects((struct objects){start, size, layout}, true, site);
    for_each_piece((struct objects){start, size, layout}, lend);
}

EXPORT_COLD void __bailey_data_take_back(uintptr_t start, size_t size, const struct bailey_layout *layout) {
    for_each_piece((struct objects){start, size, layout}, take_back);
}

EXPORT_COLD void __bailey_data_forget_objects(uintptr_t start, size_t size, const struct bailey_layout *layout) {
    for_each_piece((struct objects){start, size, layout}, forget);
}

/* Taken from the image, since an overflow may have come before the first use. A thread may also inherit the records
 * of an ended one, and another file may have used the variable already. */
static bool define_from_image(struct data piece, void *image) {
    bool is_untouched = true;
    for (uintptr_t at = piece.start; at < piece.start + piece.size; at++)
        is_untouched &= !((*(const uint8_t *)at ^ initial_byte(image, at)) & piece.bits);
    if (!is_untouched && data_has_state(piece.start, piece.size))
        return false;
    for (uintptr_t at = piece.start; at < piece.start + piece.size; at++)
        data_define((struct data){at, 1, piece.bits}, &(uint8_t){initial_byte(image, at)});
    return false;
}

/* Called when a thread first names a thread-local variable that holds checked data. */
EXPORT_COLD void __bailey_data_register_thread_local(uintptr_t start, const struct bailey_layout *layout) {
    hidden_enter();
    struct thread_image image;
    struct objects objects = {start, layout->size, layout};
    if (find_thread_image(start, &image))
        any_piece(objects, WITH_UNIONS, define_from_image, &image);
    else
        for_each_piece(objects, define);
}
