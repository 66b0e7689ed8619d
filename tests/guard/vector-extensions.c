// Masked and gathered accesses are checked lane by lane.
// REQUIRES: avx2, xsave
// RUN: %vault-scenarios -O0 -mavx2 -mxsave
// RUN: %vault-scenarios -O2 -mavx2 -mxsave
#include "Inputs/scenarios.h"

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,xsave")))

AVX2 static __m256i lanes(unsigned bits) {
    __m256i each = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
    return _mm256_cmpeq_epi32(_mm256_and_si256(_mm256_set1_epi32((int)unknown(bits)), each), each);
}

AVX2 static void store(char *start, unsigned bits) {
    _mm256_maskstore_epi32((int *)start, lanes(bits), _mm256_set1_epi32(1));
}

AVX2 static void load(const char *start, unsigned bits) {
    KEEP(_mm256_movemask_epi8(_mm256_maskload_epi32((const int *)start, lanes(bits))));
}

// The second of four lanes is in the vault.
AVX2 static void gather(const char *vault, unsigned bits) {
    static const int ordinary = 1;
    __m256i addresses = _mm256_setr_epi64x((long)&ordinary, (long)vault, (long)&ordinary, (long)&ordinary);
    KEEP(_mm_movemask_epi8(
        _mm256_mask_i64gather_epi32(_mm_setzero_si128(), NULL, addresses, _mm256_castsi256_si128(lanes(bits)), 1)));
}

AVX2 static void save(char *area) {
    _xsave(area, 3);
}

WRITES(masked_store) {
    store(vault, 0x10);
}
WRITES(masked_store_from_before) {
    store(vault - 16, 0xf0);
}
WRITES(extended_state) {
    save(vault);
}
READS(masked_load) {
    load(vault, 0x02);
}
READS(gather) {
    gather(vault, 0xf);
}
PASSES(no_lanes) {
    store(vault, 0);
    load(vault, 0);
    store(UNKNOWN((char *)0xdead000000000000), 0);
}
PASSES(gather_without_that_lane) {
    gather(vault, 0xd);
}
STAYS_INSIDE(last_lanes_outside) {
    store(vault + VAULT_BYTES - 8, 0x03);
    load(vault + VAULT_BYTES - 8, 0x03);
}

// The vectoriser makes this a masked store.
static void copy_positive(int *restrict to, const int *restrict from, size_t count) {
    for (size_t index = 0; index < count; index++)
        if (from[index] > 0)
            to[index] = from[index];
}
WRITES(vectorised_condition) {
    copy_positive((int *)vault, UNKNOWN(((int[256]){[70] = 1})), unknown(256));
}
PASSES(vectorised_condition_never_true) {
    copy_positive((int *)vault, UNKNOWN(((int[256]){0})), unknown(256));
}
