/* What happens when checked data is read, and may differ from its record. */
#include "records/data/checks.h"

#include <fcntl.h>

#include "base/kernel.h"
#include "isolation/state.h"
#include "process/report.h"
#include "records/logged_data.h"
#include "records/races.h"
#include "records/secret_values.h"
#include "records/shared_memory.h"
#include "records/slots/globals.h"

#define PAGE_IS_THE_FILES ((uint64_t)1 << 61) /* in /proc/PID/pagemap */

/* The first byte that has changed in a way that its state does not allow, or 0. */
static uintptr_t first_damage(struct data data, bool tolerates_unrecorded) {
    for (uintptr_t end = data.start + data.size, at = 0; (at = data_first_change(data)) < end;) {
        uint8_t state = data_state(at);
        if (state == DATA_DEFINED || (state == DATA_NONE && !tolerates_unrecorded) ||
            (state == DATA_FRESH && (*(const volatile uint8_t *)at & data.bits)))
            return at;
        data = (struct data){at + 1, end - at - 1, data.bits};
    }
    return 0;
}

/* Logs a check of each word that the table accepts. Any other word is left to the caller, which reports it unless it
 * can have no records. */
static void log_accepted(struct data data, bool tolerates_unrecorded, const char *site) {
    HIDDEN_WRITING;
    for (uintptr_t end = data.start + data.size; data.start < end; data.start += data.size) {
        data.size = smaller(end - data.start, WORD_BYTES);
        uint64_t header = data_header(tolerates_unrecorded ? LOG_DATA_CHECK_PARTIAL : LOG_DATA_CHECK, data);
        FOR_EACH_ATTEMPT(position) {
            uintptr_t contents = load_part((const uint8_t *)data.start, data.size);
            if (first_damage(data, tolerates_unrecorded) || log_append_check_at(position, header, contents, site))
                break;
        }
    }
}

static bool cannot_have_records(uintptr_t address) {
    return (is_shared_memory(address) && !is_droppable_memory(address)) ||
           (data_state(address) == DATA_NONE && holds_initial_value(address));
}

/* Any write to a private mapping of a file, an overflow too, gives the process a copy of the page. */
static bool is_the_files_own_page(uintptr_t address) {
    long pages = KERNEL_CALL(SYS_openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
    if (pages < 0)
        return false;
    uint64_t entry = 0;
    KERNEL_CALL(SYS_pread64, pages, &entry, sizeof entry, address / PAGE_BYTES * sizeof entry);
    KERNEL_CALL(SYS_close, pages);
    return entry & PAGE_IS_THE_FILES;
}

/* Such a page holds what the file does, which may have changed or been truncated. That becomes its record. A copy
 * seldom becomes the file's again, so a repeat in a trial is spared the system calls. */
static bool follow_file(uintptr_t damage, const char *site) {
    enum { REMEMBERED = 256 };
    static _Atomic uintptr_t copies[REMEMBERED];
    uintptr_t page = align_down(damage, PAGE_BYTES);
    _Atomic uintptr_t *copy = &copies[page / PAGE_BYTES % REMEMBERED];
    if (is_in_domain() || is_in_region(damage) || (*copy == page && would_be_a_repeat(site)))
        return false;
    if (!is_the_files_own_page(damage)) {
        *copy = page;
        return false;
    }
    data_store((struct data){page, PAGE_BYTES, ALL_BITS}, (const uint8_t *)page);
    return true;
}

/* The file takes system calls to ask, so a racing store is waited for first, if there has been any store. */
static bool may_have_settled(uintptr_t damage, const char *site, int retries) {
    if (data_state(damage) == DATA_NONE)
        return (!retries && follow_file(damage, site)) || wait_before_report(site, retries);
    return wait_before_report(site, retries) || follow_file(damage, site);
}

/* Whether the data is now allowed to be zero, and so worth another look. */
static bool may_have_been_dropped(struct data data, uintptr_t damage) {
    if (data_state(damage) != DATA_DEFINED || !is_droppable_memory(damage))
        return false;
    data_allow_zeroes(data.start, data.size);
    return true;
}

static uintptr_t recorded_number(uintptr_t start, size_t size) {
    uintptr_t number = 0;
    while (size--)
        number = (number << 8) | data_value(start + size);
    return number;
}

/* One access where there can be one, since another thread may be storing. */
static uintptr_t number_at(uintptr_t start, size_t size) {
    switch (size) {
    case sizeof(uint64_t):
        return load_word(start);
    case sizeof(uint32_t):
        return *(const volatile uint32_t *)start;
    case sizeof(uint16_t):
        return *(const volatile uint16_t *)start;
    default:
        return load_part((const uint8_t *)start, size);
    }
}

static void report_damage(uintptr_t slot, uintptr_t expected, uintptr_t found, const char *site) {
    bool is_recorded = data_state(slot) != DATA_NONE;
    report_violation(&(struct violation){
        .kind = "data",
        .problem = is_recorded ? "overwritten before a read" : "no record of a value, before a read",
        .site = site,
        .slot = slot,
        .expected = is_secret(slot) ? 0 : expected,
        .expectation = is_recorded ? NULL : "nothing: the program has no value stored here",
        .found = is_secret(slot) ? 0 : found,
        .is_data = true,
        .is_secret = is_secret(slot),
    });
}

/* Returns the value to go on with, which after a race is a newer one. */
EXPORT_COLD uintptr_t __bailey_data_check_value(uintptr_t slot, uintptr_t value, uintptr_t bits, size_t size,
                                                const char *site) {
    hidden_enter();
    if (!slot)
        return value;
    data_prepare(slot);
    if (data_is_logged(slot))
        log_accepted((struct data){slot, size, (uint8_t)bits}, false, site);
    if (!((value ^ recorded_number(slot, size)) & bits))
        return value;
    for (int retries = 0;; retries++) {
        uintptr_t now = number_at(slot, size);
        uintptr_t expected = recorded_number(slot, size);
        uintptr_t changed = (now ^ expected) & bits;
        if (!changed)
            return now;
        uintptr_t damage = slot + (__builtin_ctzl(changed) / 8);
        if (may_have_been_dropped((struct data){slot, size, (uint8_t)bits}, damage))
            continue;
        uint8_t state = data_state(damage);
        if (state >= DATA_ENTRUSTED || cannot_have_records(slot))
            return value;
        if (state == DATA_FRESH && !(now & bits)) {
            data_store((struct data){slot, size, (uint8_t)bits}, (const uint8_t *)&now);
            return now;
        }
        if (!may_have_settled(damage, site, retries)) {
            report_damage(slot, expected & bits, now & bits, site);
            return value;
        }
    }
}

struct inspection {
    bool tolerates_unrecorded;
    const char *site;
};

static bool check_piece(struct data piece, void *context) {
    const struct inspection *inspection = context;
    if (data_is_logged(piece.start))
        log_accepted(piece, inspection->tolerates_unrecorded, inspection->site);
    for (int retries = 0;; retries++) {
        uintptr_t damage = first_damage(piece, inspection->tolerates_unrecorded);
        if (!damage || cannot_have_records(damage))
            return false;
        if (may_have_been_dropped(piece, damage) || may_have_settled(damage, inspection->site, retries))
            continue;
        uintptr_t slot = piece.size <= WORD_BYTES ? piece.start : damage;
        size_t size = smaller(WORD_BYTES, piece.start + piece.size - slot);
        uintptr_t bits = piece.bits == ALL_BITS ? ~(uintptr_t)0 : piece.bits;
        report_damage(slot, recorded_number(slot, size) & bits, number_at(slot, size) & bits, inspection->site);
        return true;
    }
}

void check_objects(struct objects objects, bool tolerates_unrecorded, const char *site) {
    any_piece(objects, WITHOUT_UNIONS, check_piece, &(struct inspection){tolerates_unrecorded, site});
}

static bool has_changed(struct data piece, void *context) {
    (void)context;
    return data_first_change(piece) < piece.start + piece.size;
}

static bool has_state(struct data piece, void *context) {
    (void)context;
    return data_has_state(piece.start, piece.size);
}

/* An object from an allocator that we do not know may be only partly filled. A freed one has no records at all. */
EXPORT_COLD void __bailey_data_check_objects(uintptr_t start, size_t size, const struct bailey_layout *layout,
                                             const char *site) {
    hidden_enter();
    struct objects objects = {start, size, layout};
    if (is_monitored() || UNLIKELY(any_piece(objects, WITHOUT_UNIONS, has_changed, NULL)))
        check_objects(objects, any_piece(objects, WITH_UNIONS, has_state, NULL), site);
}

EXPORT_COLD void __bailey_data_check_bytes(uintptr_t start, size_t size, const struct bailey_layout *layout,
                                           const char *site) {
    hidden_enter();
    check_objects((struct objects){start, size, layout}, false, site);
}

void report_outside_array(uintptr_t slot, const char *site) {
    report_violation(&(struct violation){.kind = "data",
                                         .problem = "index outside its array",
                                         .site = site,
                                         .slot = slot,
                                         .expectation = "an element of the array",
                                         .found = slot,
                                         .is_data = true});
}

/* For an index outside an array of checked data. A store there would record its value as legitimate for other data. */
EXPORT_COLD void __bailey_data_outside_array(uintptr_t slot, const char *site) {
    hidden_enter();
    report_outside_array(slot, site);
}
