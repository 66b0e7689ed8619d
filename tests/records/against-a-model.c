// The table of records against a model that is too simple to be wrong: a list of slots. Random defines, copies at any
// alignment, swaps and frees, in a range that spans two chunks, with a roomy table of values and with a tiny one.
// RUN: %plain -O2 %s -I%support/../../include -o %t %link-runtime
// RUN: for seed in 1 2 3; do %t $seed roomy && %t $seed tiny || exit 1; done | FileCheck %s
// CHECK-COUNT-6: agrees
#define _GNU_SOURCE
#include <malloc.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "../support/hidden_memory.h"
#include "../support/ordinary.h"

#define KEEPS_REGISTERS __attribute__((preserve_most))
KEEPS_REGISTERS void __bailey_define(uintptr_t slot, uintptr_t value);
KEEPS_REGISTERS void __bailey_forget(uintptr_t start, size_t size);
KEEPS_REGISTERS void __bailey_carry_piece(uintptr_t destination, uintptr_t source, size_t size);
KEEPS_REGISTERS void __bailey_swap(uintptr_t first, uintptr_t second, size_t size);
KEEPS_REGISTERS uintptr_t __bailey_check_pass(uintptr_t slot, uintptr_t value, const char *site);

// The loader's lazy binding would not keep the registers.
static __typeof__(__bailey_define) *volatile define_record = __bailey_define;
static __typeof__(__bailey_forget) *volatile forget_records = __bailey_forget;
static __typeof__(__bailey_carry_piece) *volatile carry_piece = __bailey_carry_piece;
static __typeof__(__bailey_swap) *volatile swap_records = __bailey_swap;
static __typeof__(__bailey_check_pass) *volatile check_pass = __bailey_check_pass;

enum { WORD = 8, PAGE = 4096, SIZE = 8 * PAGE, STEPS = 4000, CHUNK = 1 << BAILEY_CHUNK_SHIFT };

static char *memory;
// The value of the slot that starts at each byte, or 0.
static uintptr_t model[SIZE];

static size_t below(size_t limit) {
    return (size_t)random() % limit;
}

static uintptr_t at(size_t offset) {
    return (uintptr_t)memory + offset;
}

// As a correct program does, it ends every slot that it is about to cut or overwrite in part.
static void end_slots_across(size_t boundary) {
    for (size_t offset = boundary < WORD ? 0 : boundary - WORD + 1; offset < boundary; offset++) {
        if (model[offset])
            forget_records(at(offset), WORD);
        model[offset] = 0;
    }
}

static void cut_out(size_t offset, size_t size) {
    end_slots_across(offset);
    end_slots_across(offset + size);
}

static void forget(size_t offset, size_t size) {
    cut_out(offset, size);
    forget_records(at(offset), size);
    memset(model + offset, 0, size * sizeof *model);
}

static void define(size_t offset) {
    // Often values that share a home, and often new ones, as a JIT makes.
    const uintptr_t period = (uintptr_t)BAILEY_HOME_COUNT << BAILEY_HOME_SHIFT;
    uintptr_t value = 0x123400000000 + (below(2) ? (16 * below(8)) + (period * below(4)) : below(1 << 30));
    forget(offset, WORD);
    define_record(at(offset), value);
    memcpy(memory + offset, &value, WORD);
    model[offset] = value;
}

static bool has_slots(size_t offset, size_t size) {
    while (size && !model[offset + size - 1])
        size--;
    return size;
}

// A copy with no slots would leave the destination's records, to catch an overflow.
static void copy(size_t to, size_t from, size_t size, bool byte_by_byte) {
    cut_out(from, size);
    cut_out(to, size);
    if (size < WORD || !has_slots(from, size))
        return;
    if (byte_by_byte && (to + size <= from || from + size <= to)) {
        forget(to, size);
        for (size_t done = 0; done < size; done++) {
            carry_piece(at(to + done), at(from + done), 1);
            memory[to + done] = memory[from + done];
        }
    } else {
        memmove(memory + to, memory + from, size);
    }
    memmove(model + to, model + from, size * sizeof *model);
}

static void swap(size_t first, size_t second, size_t size) {
    if (first < second + size && second < first + size)
        return;
    cut_out(first, size);
    cut_out(second, size);
    swap_records(at(first), at(second), size);
    for (size_t done = 0; done < size; done++) {
        char byte = memory[first + done];
        memory[first + done] = memory[second + done];
        memory[second + done] = byte;
        uintptr_t value = model[first + done];
        model[first + done] = model[second + done];
        model[second + done] = value;
    }
}

static bool passes(size_t offset, uintptr_t value) {
    return check_pass(at(offset), value, "model\0model.c\0001\0") == value;
}

static void compare(void) {
    for (size_t word = 0; word < SIZE; word += WORD) {
        size_t offset = word;
        while (offset < word + WORD - 1 && !model[offset])
            offset++;
        bool has_record = *(volatile uintptr_t *)directory_entry(at(word)) && *(volatile uint16_t *)record_of(at(word));
        REQUIRE(has_record == (model[offset] != 0));
        REQUIRE(!model[offset] || passes(offset, model[offset]));
    }
    size_t offset = below(SIZE - WORD);
    while (offset < SIZE - WORD && !model[offset])
        offset++;
    memory[offset] ^= 16;
    REQUIRE(!model[offset] || !passes(offset, model[offset] ^ 16));
    memory[offset] ^= 16;
}

static void fill_values(void) {
    volatile uintptr_t *values = (volatile uintptr_t *)(hidden_base() + BAILEY_VALUES);
    for (size_t index = BAILEY_INDEX_RELAXED + 1; index < BAILEY_VALUE_COUNT - 16; index++)
        if (!values[index] && below(1000))
            values[index] = BAILEY_RECORD_NULL - index;
}

int main(int argc, char **argv) {
    REQUIRE(argc == 3);
    srandom(strtol(argv[1], NULL, 10));
    char *room = mmap(NULL, 2 * (size_t)CHUNK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(room != MAP_FAILED);
    memory = room + SIZE + (-((uintptr_t)room + SIZE) % CHUNK) - (SIZE / 2);
    if (strcmp(argv[2], "tiny") == 0)
        fill_values();
    for (int step = 0; step < STEPS; step++) {
        // Mostly aligned, as programs are, since that has paths of its own.
        size_t unit = below(3) ? WORD : 1;
        size_t size = unit * (1 + below((below(4) ? 200 : 3 * PAGE) / unit));
        size_t first = unit * below((SIZE - size - 64) / unit);
        size_t second = below(4) ? unit * below((SIZE - size) / unit) : first + (unit * below(64 / unit));
        size_t action = below(20);
        for (size_t offset = first; action < 8 && offset + WORD <= first + size; offset += WORD + (unit * below(6)))
            define(offset);
        if (action >= 8 && action < 16)
            copy(action % 2 ? first : second, action % 2 ? second : first, size, action >= 14);
        else if (action == 16)
            swap(first, second, size);
        else if (action == 17)
            forget(first, size);
        if (action == 18) {
            size_t page = PAGE * below(SIZE / PAGE), pages = PAGE * (1 + below((SIZE - page) / PAGE));
            cut_out(page, pages);
            REQUIRE(madvise(memory + page, pages, MADV_DONTNEED) == 0);
            memset(model + page, 0, pages * sizeof *model);
        } else if (action == 19) {
            malloc_trim(0);
        }
        compare();
    }
    puts("agrees");
    return 0;
}
