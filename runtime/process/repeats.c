#include "process/repeats.h"

#include <string.h>
#include <sys/mman.h>

#include "base/kernel.h"
#include "process/report_text.h"

#define PLACE_SHIFT 13
#define MOST_PLACES (1 << PLACE_SHIFT)
#define INDEX_SIZE ((size_t)2 * MOST_PLACES)
#define TEXT_BYTES (1 << 20)

struct counter {
    struct origin origin;
    uint64_t repeats;
    const char *message;
    /* A copy of the place's strings, since its library may be closed before the counts are written; or NULL. */
    const char *strings;
};

/* The last counts for all the places that found no room. */
static struct counter counters[MOST_PLACES + 1];
/* Mapped at the first report, so that it does not count against every program's limit on locked memory. */
static char *texts;

/* Whole pages, so that the kernel can zero them in a child, however it was forked. Entries are only ever added. */
static struct __attribute__((aligned(PAGE_BYTES))) {
    size_t count;
    size_t text_used;
    uint16_t index[INDEX_SIZE]; /* a hash table of counters' numbers, from 1 */
} table;

static size_t counter_count(void) {
    return __atomic_load_n(&table.count, __ATOMIC_ACQUIRE);
}

static size_t first_probe(uintptr_t address) {
    return (address * HASH_MULTIPLIER) >> (64 - PLACE_SHIFT - 1);
}

/* With no kind, any counter for the address will do. */
static struct counter *find(struct origin origin) {
    uint16_t number = 0;
    for (size_t probe = first_probe(origin.address);
         (number = __atomic_load_n(&table.index[probe % INDEX_SIZE], __ATOMIC_ACQUIRE)); probe++) {
        struct counter *counter = &counters[(number - 1U) % MOST_PLACES];
        if (counter->origin.address == origin.address &&
            (!origin.kind || (counter->origin.kind == origin.kind && counter->origin.problem == origin.problem)))
            return counter;
    }
    return counter_count() > MOST_PLACES ? &counters[MOST_PLACES] : NULL;
}

bool count_repeat(struct origin origin) {
    struct counter *counter = find(origin);
    if (counter)
        __atomic_fetch_add(&counter->repeats, 1, __ATOMIC_RELAXED);
    return counter;
}

bool was_reported(const char *site) {
    return find((struct origin){.address = (uintptr_t)site});
}

bool has_counts(void) {
    return counter_count();
}

static const char *copy_strings(const struct place *place) {
    const char *const strings[] = {place->function, place->file, place->line, place->ignore_entry};
    if (!texts) {
        long start = KERNEL_CALL(SYS_mmap, 0, TEXT_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        texts = start < 0 ? NULL : (char *)start;
    }
    if (!texts || table.text_used > TEXT_BYTES - sizeof *place)
        return NULL;
    const char *copy = texts + table.text_used;
    for (size_t index = 0; index < sizeof strings / sizeof *strings; index++) {
        struct text text = {texts + table.text_used, FIELD_BYTES, 0};
        *text.bytes = 0;
        text_add(&text, strings[index]);
        table.text_used += text.length + 1;
    }
    return copy;
}

static const char *restore_field(char *field, size_t capacity, const char *string) {
    *field = 0;
    text_add(&(struct text){field, capacity, 0}, string);
    return string + strlen(string) + 1;
}

static void restore_strings(struct place *place, const char *strings) {
    strings = restore_field(place->function, sizeof place->function, strings);
    strings = restore_field(place->file, sizeof place->file, strings);
    strings = restore_field(place->line, sizeof place->line, strings);
    restore_field(place->ignore_entry, sizeof place->ignore_entry, strings);
}

void start_counting(struct origin origin, const struct place *place) {
    size_t count = table.count;
    if (!count)
        KERNEL_CALL(SYS_madvise, &table, sizeof table, MADV_WIPEONFORK);
    if (count >= MOST_PLACES) {
        counters[MOST_PLACES] = (struct counter){origin, 0, NULL, "places past the limit of 8192\0?\0000\0"};
        __atomic_store_n(&table.count, MOST_PLACES + 1, __ATOMIC_RELEASE);
        return;
    }
    counters[count] = (struct counter){origin, 0, place->problem, copy_strings(place)};
    size_t probe = first_probe(origin.address);
    while (table.index[probe % INDEX_SIZE])
        probe++;
    __atomic_store_n(&table.index[probe % INDEX_SIZE], count + 1, __ATOMIC_RELEASE);
    __atomic_store_n(&table.count, count + 1, __ATOMIC_RELEASE);
}

void write_repeat_counts(void) {
    static struct place place;
    for (const struct counter *counter = counters; counter < counters + smaller(table.count, MOST_PLACES + 1);
         counter++) {
        if (!counter->repeats)
            continue;
        read_site(&place, NULL);
        if (counter->strings)
            restore_strings(&place, counter->strings);
        place.problem = counter->message;
        write_repeats(counter->origin.kind, &place, counter->repeats + 1);
    }
}
