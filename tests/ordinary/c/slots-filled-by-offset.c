// A table of offsets fills the slots of a class, in each way that programs work out the place.
// RUN: %same-as-plain -fno-strict-aliasing
#include "ordinary.h"
#include <stddef.h>
#include <sys/mman.h>

struct class {
    long size;
    operation first, second;
};

struct member {
    size_t offset;
    void *function;
} members[] = {{offsetof(struct class, first), (void *)square}, {offsetof(struct class, second), (void *)negate}};

NOINLINE void by_bytes(void *object, const struct member *member) {
    *(void **)((char *)object + member->offset) = member->function;
}
NOINLINE void by_variable(void *object, const struct member *member) {
    char *bytes = object;
    bytes += member->offset;
    void **place = (void **)bytes;
    *place = member->function;
}
static void **place_of(void *object, size_t offset) {
    char *bytes = object;
    bytes += offset;
    return (void **)bytes;
}
NOINLINE void by_function(void *object, const struct member *member) {
    void **place = place_of(object, member->offset);
    *place = member->function;
}
NOINLINE void by_index(void *object, const struct member *member) {
    ((void **)object)[member->offset / sizeof(void *)] = member->function;
}
NOINLINE void by_integer(void *object, const struct member *member) {
    *(uintptr_t *)((uintptr_t)object + member->offset) = (uintptr_t)member->function;
}
NOINLINE void by_memcpy(void *object, const struct member *member) {
    memcpy((char *)object + member->offset, &member->function, sizeof(void *));
}
NOINLINE void set_untyped(void *place, void *value) {
    *(void **)place = value;
}
NOINLINE void by_untyped_helper(void *object, const struct member *member) {
    set_untyped((char *)object + member->offset, member->function);
}
NOINLINE void set_typed(void **place, void *value) {
    *place = value;
}
NOINLINE void by_typed_helper(void *object, const struct member *member) {
    set_typed((void **)((char *)object + member->offset), member->function);
}

NOINLINE void by_integer_variable(void *object, const struct member *member) {
    uintptr_t address = (uintptr_t)object + member->offset;
    *(void **)address = member->function;
}
NOINLINE void as_text(void *object, const struct member *member) {
    *(char **)((char *)object + member->offset) = member->function;
}
NOINLINE void as_number(void *object, const struct member *member) {
    *(uint64_t *)((char *)object + member->offset) = (uint64_t)member->function;
}
NOINLINE void by_choice(void *object, const struct member *member) {
    static void *nowhere;
    void **place = &nowhere;
    if (object)
        place = member->offset ? (void **)((char *)object + member->offset) : &nowhere;
    *place = member->function;
}
NOINLINE void by_kept_place(void *object, const struct member *member) {
    struct {
        void **place;
    } kept = {(void **)((char *)object + member->offset)};
    set_typed(kept.place, member->function);
}
NOINLINE void atomically(void *object, const struct member *member) {
    __atomic_store_n((void **)((char *)object + member->offset), member->function, __ATOMIC_RELEASE);
}
NOINLINE void set_element(void **words, size_t index, void *value) {
    words[index] = value;
}
NOINLINE void by_index_in_helper(void *object, const struct member *member) {
    struct class *class = object;
    set_element((void **)class, member->offset / sizeof(void *), member->function);
}
NOINLINE void through_union(void *object, const struct member *member) {
    union word {
        void *pointer;
        long number;
    };
    ((union word *)((char *)object + member->offset))->pointer = member->function;
}
NOINLINE void through_packed_struct(void *object, const struct member *member) {
    struct __attribute__((packed)) unaligned {
        void *pointer;
    } *place = (void *)((char *)object + member->offset);
    (*place).pointer = member->function;
}
volatile size_t member_size = sizeof(void *);
NOINLINE void by_memcpy_of_any_size(void *object, const struct member *member) {
    memcpy((char *)object + member->offset, &member->function, member_size);
}

NOINLINE void show(const struct class *class) {
    printf("%d %d\n", class->first(5), class->second(5));
}

int main(void) {
    void (*const ways[])(void *, const struct member *) = {by_bytes,
                                                           by_variable,
                                                           by_function,
                                                           by_index,
                                                           by_integer,
                                                           by_memcpy,
                                                           by_untyped_helper,
                                                           by_typed_helper,
                                                           by_integer_variable,
                                                           as_text,
                                                           as_number,
                                                           by_choice,
                                                           by_kept_place,
                                                           atomically,
                                                           by_index_in_helper,
                                                           through_union,
                                                           through_packed_struct,
                                                           by_memcpy_of_any_size};
    for (size_t way = 0; way < COUNT(ways); way++) {
        // One slot has a record already, and the other has none.
        struct class *class = calloc(1, sizeof *class);
        class->first = twice;
        ways[way](class, &members[0]);
        ways[way](class, &members[1]);
        show(class);
        ways[way](class, &(struct member){members[1].offset, (void *)abs});
        show(class);
        free(class);
    }

    static const unsigned char same[] = {0x89, 0xf8, 0xc3}; // mov %edi, %eax; ret
    void *generated = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct class *class = calloc(1, sizeof *class);
    class->first = twice;
    by_bytes(class, &(struct member){members[1].offset, memcpy(generated, same, sizeof same)});
    show(class);
    free(class);
    return 0;
}
