/* Types for the cases on relaxed slots. Each has its slot just after the buffer. */
#include <stdatomic.h>
#include <sys/mman.h>

#include "targets.h"

#define AFTER_BUFFER(name, slot)                                                                                       \
    struct name {                                                                                                      \
        char buffer[16];                                                                                               \
        slot;                                                                                                          \
    }

union code_or_number {
    handler run;
    long number;
};

AFTER_BUFFER(with_union, union code_or_number slot);
AFTER_BUFFER(with_integer, uintptr_t slot);
AFTER_BUFFER(with_void_pointer, void *slot);
AFTER_BUFFER(with_bytes, char slot[sizeof(handler)]);
AFTER_BUFFER(with_atomic, _Atomic(handler) slot);
AFTER_BUFFER(with_volatile, volatile handler slot);
AFTER_BUFFER(with_handler, handler slot);
AFTER_BUFFER(offered, handler slot);
AFTER_BUFFER(ignored, handler slot);

void foreign_receive(struct offered *object);

NOINLINE void store_word(void **place, void *word) {
    *place = word;
}
