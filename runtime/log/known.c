#include "log/known.h"

ASSERT_FITS(HIDDEN_KNOWN_TO_MONITOR, KNOWN_COUNT * sizeof(known_record), HIDDEN_SHARED_RANGES);

void forget_known(uintptr_t start, size_t size) {
    for (uintptr_t word = start; word < start + smaller(size, KNOWN_COUNT * WORD_BYTES); word += WORD_BYTES)
        if ((*known_place(word))[0] - start < size)
            *known_place(word) = (known_record){0};
}
