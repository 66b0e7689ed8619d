/* A pointer to memcpy, realloc, qsort or longjmp holds what it would without Bailey. So hardened code asks, before each
 * indirect call whose type fits one of them, whether to call something else that keeps or checks the records first. */

#include "interpose/movers.h"

void __bailey_jump_buffer_check(uintptr_t buffer, const char *site);

/* The site's file is "?" and its line is 0, which mean unknown. It has no ignore list entry. */
#define JUMP_KEEPER(which, name)                                                                                       \
    static KEEPER(void, which, name, void *buffer, int value) {                                                        \
        __bailey_jump_buffer_check((uintptr_t)buffer, "a call through a pointer to " #name "\0?\0000\0");              \
        ((void (*)(void *, int))MOVER(name).which)(buffer, value);                                                     \
    }
#define JUMP_KEEPERS(name) JUMP_KEEPER(libc, name) JUMP_KEEPER(first, name)
FOR_EACH_JUMP(JUMP_KEEPERS)

#define FOR_EACH_KEPT(X) FOR_EACH_PLAIN_COPY(X) X(realloc) X(qsort) X(qsort_r)
FOR_EACH_KEPT(DECLARE_KEEPERS)
DECLARE_KEEPERS(reallocarray)

struct stand_in {
    void *function;
    void *keeper;
};

/* Open addressing. It is mostly empty, so the first entry answers nearly every question. */
#define TABLE_BITS 8
RO_AFTER_START static struct stand_in table[1 << TABLE_BITS];

static inline struct stand_in *entry_for(const void *function) {
    size_t index = ((uintptr_t)function * HASH_MULTIPLIER) >> (64 - TABLE_BITS);
    while (UNLIKELY(table[index].function) && table[index].function != function)
        index = (index + 1) % (1 << TABLE_BITS);
    return &table[index];
}

static void add(void *function, void *keeper) {
    if (function && !entry_for(function)->function)
        *entry_for(function) = (struct stand_in){function, keeper};
}

static void choose(enum mover mover, void *interposer, void *for_libc, void *for_first) {
    add(movers[mover].libc, for_libc);
    if (movers[mover].behind_first != interposer)
        add(movers[mover].first, for_first);
}

#define CHOOSE_INTERPOSED(name) choose(MOVER_##name, keeping_next_##name, keeping_libc_##name, keeping_first_##name);
#define CHOOSE(name) choose(MOVER_##name, NULL, keeping_libc_##name, keeping_first_##name);

void choose_stand_ins(void){FOR_EACH_KEPT(CHOOSE_INTERPOSED) CHOOSE(reallocarray) FOR_EACH_JUMP(CHOOSE)}

EXPORT_COLD void *__bailey_stand_in(void *function) {
    return entry_for(function)->keeper ?: function;
}
