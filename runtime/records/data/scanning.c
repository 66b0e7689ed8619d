/* scanf fills a copy of checked data. The data itself is never entrusted, so it cannot be changed by an overflow out of
 * another argument. Each copy lies in a block between the old contents and a format that keeps scanf inside it. */
#include <stdlib.h>
#include <string.h>

#include "base/copy.h"
#include "base/fatal.h"
#include "base/formats.h"
#include "isolation/state.h"
#include "records/data/checks.h"

#define ALIGNMENT 16
#define WIDTH_DIGITS 10
/* Follows the data's bytes in the copy. It is not 0, which ends a string that is too long by one or more. */
#define FENCE 0xfe

struct scan {
    uint8_t *copy;
    const char *format;
};

static char *put_width(char *to, size_t width, size_t unit) {
    if (width >= 10)
        to = put_width(to, width / 10, unit);
    copy_slowly(to, &(uint64_t){'0' + (width % 10)}, unit);
    return to + unit;
}

static char *put_text(char *to, const char *start, const char *end) {
    return (char *)copy_slowly(to, start, end - start) + (end - start);
}

/* A string that may be too long gets a width that lets it be so by one character. */
static void put_bounded_format(char *to, struct cursor cursor, size_t position, size_t room) {
    const char *done = cursor.next;
    struct scan_conversion each;
    for (size_t last = 0; next_scan_conversion(&cursor, &last, &each);) {
        if (each.position != position || !fills_string(&each) || each.bytes <= room)
            continue;
        to = put_width(put_text(to, done, each.width), smaller(room / each.character_bytes, INT_MAX) ?: 1, cursor.unit);
        done = each.width_end;
    }
    put_text(to, done, cursor.next + cursor.unit);
}

/* `room` is 0 if the pointer turns out not to be to checked data. `position` counts from 1 after the format. */
EXPORT struct scan __bailey_data_begin_scan(uint8_t *pointer, size_t room, const char *format, size_t unit,
                                            size_t position, const char *site) {
    hidden_enter();
    if (!room)
        return (struct scan){pointer, format};
    struct objects objects = {(uintptr_t)pointer, room, NULL};
    check_objects(objects, true, site);
    /* This gives a record to any byte that has none. */
    data_entrust((struct data){objects.start, room, ALL_BITS});
    data_take_back((struct data){objects.start, room, ALL_BITS});

    size_t capacity = room + (2 * sizeof(wchar_t)), widths = 0;
    struct cursor cursor = {format, unit};
    struct scan_conversion each;
    for (size_t last = 0; next_scan_conversion(&cursor, &last, &each);) {
        widths += each.position == position;
        if (each.position == position && !fills_string(&each) && each.bytes > capacity)
            capacity = each.bytes;
    }
    /* wscanf's widths count wide characters, which it may store as several bytes each. */
    capacity = align_up(unit == 1 ? capacity : capacity * MB_LEN_MAX, ALIGNMENT);
    size_t lead = align_up(room, ALIGNMENT);
    uint8_t *before = malloc(lead + capacity + (cursor.next - format) + (((widths * WIDTH_DIGITS) + 1) * unit));
    if (!before)
        fatal("cannot scan into checked data: out of memory");
    uint8_t *copy = before + lead;
    copy_slowly(copy, copy_slowly(before, pointer, room), room);
    copy[room] = FENCE;
    put_bounded_format((char *)copy + capacity, (struct cursor){format, unit}, position, room);
    return (struct scan){copy, (char *)copy + capacity};
}

/* Only what has changed is stored, since another argument may be the same data. */
static void store_changes(uint8_t *pointer, const uint8_t *before, const uint8_t *copy, size_t room, const char *site) {
    size_t first = 0, end = room;
    while (first < end && before[first] == copy[first])
        first++;
    while (first < end && before[end - 1] == copy[end - 1])
        end--;
    if (first == end)
        return;
    struct data changed = {(uintptr_t)pointer + first, end - first, ALL_BITS};
    if (summary()->guarded_accesses)
        isolation_check(changed.start, changed.size, BAILEY_GUARD_WRITE, site);
    data_entrust(changed);
    copy_slowly(pointer + first, copy + first, changed.size);
    data_take_back(changed);
}

EXPORT void __bailey_data_end_scan(uint8_t *pointer, size_t room, uint8_t *copy, const char *site) {
    hidden_enter();
    if (!room)
        return;
    uint8_t *before = copy - align_up(room, ALIGNMENT);
    check_objects((struct objects){(uintptr_t)pointer, room, NULL}, true, site);
    if (copy[room] != FENCE)
        report_outside_array((uintptr_t)pointer + room, site);
    store_changes(pointer, before, copy, room, site);
    /* The data may be in a vault. */
    explicit_bzero(before, copy + room - before);
    free(before);
}
