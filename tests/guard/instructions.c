// Each kind of load and store that the compiler emits is checked.
// RUN: %vault-scenarios -O0 -latomic -Wno-atomic-alignment
// RUN: %vault-scenarios -O2 -latomic -Wno-atomic-alignment
#include "Inputs/scenarios.h"

#include <asm/prctl.h>
#include <immintrin.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

struct large {
    long words[12];
};

WRITES(byte) {
    vault[1] = 'x';
}
WRITES(last_byte) {
    vault[VAULT_BYTES - 1] = 'x';
}
WRITES(update) {
    *(long *)vault += 1;
}
WRITES(volatile_word) {
    *(volatile int *)vault = 1;
}
WRITES(long_double) {
    *(long double *)vault = unknown(1);
}
WRITES(function_pointer) {
    *(void (**)(void))vault = close_midway;
}
WRITES(bit_field) {
    ((struct { unsigned low : 3, high : 9; } *)vault)->high = 1;
}
WRITES(structure) {
    *(struct large *)vault = (struct large){{1, 2, 3}};
}
WRITES(vector) {
    _mm_storeu_si128((__m128i *)vault, _mm_set1_epi8(1));
}
WRITES(non_temporal) {
    _mm_stream_si128((__m128i *)vault, _mm_set1_epi8(1));
}
WRITES(non_temporal_word) {
    _mm_stream_si32((int *)vault, 1);
}
WRITES(byte_mask) {
    _mm_maskmoveu_si128(_mm_set1_epi8(1), _mm_set_epi32(0, -1, 0, 0), vault);
}
WRITES(saved_state) {
    _fxsave(vault);
}
WRITES(jump_buffer) {
    __builtin_setjmp((void **)vault);
}

WRITES(atomic_store) {
    __atomic_store_n((long *)vault, 1, __ATOMIC_RELEASE);
}
WRITES(atomic_add) {
    __atomic_fetch_add((int *)vault, 1, __ATOMIC_RELAXED);
}
WRITES(compare_exchange) {
    __sync_bool_compare_and_swap(vault, '1', 'x');
}
WRITES(atomic_double_word) {
    __atomic_store_n((__int128 *)vault, 1, __ATOMIC_SEQ_CST);
}
WRITES(atomic_structure) {
    __atomic_store((struct large *)vault, &(struct large){{1}}, __ATOMIC_SEQ_CST);
}

WRITES(small_fill) {
    __builtin_memset(vault, 1, 24);
}
WRITES(fill) {
    __builtin_memset(vault, 1, unknown(24));
}
WRITES(move) {
    __builtin_memmove(vault, "other text", unknown(8));
}
WRITES(inline_copy) {
    __builtin_memcpy_inline(vault, UNKNOWN("other text"), 8);
}

static void start_list(char *vault, ...) {
    va_start(*(va_list *)vault, vault);
    KEEP(0);
    va_end(*(va_list *)vault);
}
static void copy_list(char *vault, ...) {
    va_list list;
    va_start(list, vault);
    va_copy(*(va_list *)vault, list);
    KEEP(0);
    va_end(*(va_list *)vault);
    va_end(list);
}
WRITES(list_start) {
    start_list(vault, 1);
}
WRITES(list_copy) {
    copy_list(vault, 1);
}

WRITES(assembly_operand) {
    __asm__ volatile("movb $1, %0" : "=m"(*vault));
}

static uintptr_t segment_base(int which) {
    uintptr_t base = 0;
    require(syscall(SYS_arch_prctl, which, &base) == 0);
    return base;
}
WRITES(fs_segment) {
    *(char __seg_fs *)((uintptr_t)vault - segment_base(ARCH_GET_FS)) = 1;
}
WRITES(gs_segment) {
    *(char __seg_gs *)((uintptr_t)vault - segment_base(ARCH_GET_GS)) = 1;
}

// An index can lead from a local or a global to anywhere.
static char global[16];
WRITES(index_from_global) {
    ((volatile char *)global)[unknown(vault - global)] = 1;
}
WRITES(index_from_local) {
    volatile char local[16];
    local[unknown(vault - (char *)local)] = 1;
}
WRITES(local_or_vault) {
    char local = 0;
    *(unknown(1) ? vault : &local) = 1;
    KEEP(&local);
}

READS(word) {
    KEEP(*(long *)vault);
}
READS(atomic_load) {
    KEEP(__atomic_load_n((long *)vault, __ATOMIC_ACQUIRE));
}
READS(vector_load) {
    KEEP(_mm_movemask_epi8(_mm_loadu_si128((__m128i *)vault)));
}
READS(gs_segment_load) {
    KEEP(*(char __seg_gs *)((uintptr_t)vault - segment_base(ARCH_GET_GS)));
}
READS(copy_source) {
    struct large copy;
    __builtin_memcpy(&copy, vault, unknown(sizeof copy));
    KEEP(&copy);
}
__attribute__((noinline)) void take_by_value(struct large value) {
    KEEP(&value);
}
READS(by_value) {
    take_by_value(*(struct large *)vault);
}
READS(assembly_input) {
    __asm__ volatile("cmpb $1, %0" : : "m"(*vault) : "cc");
}

PASSES(prefetch) {
    __builtin_prefetch(vault, 1);
}
PASSES(empty_fill) {
    __builtin_memset(vault, 1, unknown(0));
}
PASSES(empty_copy_of_sentinels) {
    KEEP(vault);
    __builtin_memmove(UNKNOWN((char *)-1), UNKNOWN((char *)0xdead000000000000), unknown(0));
}
PASSES(barrier) {
    __asm__ volatile("" : "+m"(*vault));
}
PASSES(empty_byte_mask) {
    _mm_maskmoveu_si128(_mm_set1_epi8(1), _mm_set1_epi32((int)unknown(0)), vault);
}

// An array's size can move the stack pointer to anywhere.
WRITES(variable_length_array) {
    char array[unknown((char *)__builtin_frame_address(0) - (vault + VAULT_BYTES / 2))];
    array[0] = 1;
    KEEP(array);
}
