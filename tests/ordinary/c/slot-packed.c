// Slots in packed structs sit at every misalignment, and are assigned, copied and reallocated.
// RUN: %same-as-plain
#include "ordinary.h"

struct __attribute__((packed)) entry {
    char tag;
    operation first, second;
};

struct entry initial[] = {{'a', twice, square}, {'b', square, negate}};

NOINLINE int run_entry(const struct entry *entry) {
    return entry->second(entry->first(3));
}

int main(void) {
    struct entry *entries = malloc(9 * sizeof *entries);
    for (int i = 0; i < 9; i++) {
        entries[i] = initial[i % 2];
        if (i % 3 == 0)
            entries[i].first = negate;
    }
    entries = realloc(entries, 10000 * sizeof *entries);
    memmove(entries + 1, entries, 9 * sizeof *entries);
    for (int i = 0; i < 10; i++)
        printf("%c %d\n", entries[i].tag, run_entry(&entries[i]));
    printf("%d\n", run_entry(&initial[1]));
    free(entries);
    return 0;
}
