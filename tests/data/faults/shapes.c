// Every shape of field against every kind of fault, in C and in C++.
// RUN: %scenarios
// RUN: %scenarios -xc++
#include "../Inputs/scenarios.h"

#include "../Inputs/shapes.h"

SHAPES(DECLARE_SHAPE)

// The input is the bytes of an unannotated twin that holds the bad value.
#define HELPERS(name, attributes, members, place, good, bad)                                                           \
    static const char *name##_input(void) {                                                                            \
        static struct name##_twin twin;                                                                                \
        twin.place = bad;                                                                                              \
        return (const char *)&twin;                                                                                    \
    }                                                                                                                  \
    NOINLINE static struct name *name##_new(void) {                                                                    \
        struct name *object = (struct name *)malloc(sizeof *object);                                                   \
        memset(object, 0, sizeof *object);                                                                             \
        object->place = good;                                                                                          \
        return object;                                                                                                 \
    }                                                                                                                  \
    static struct name *name##_damaged(void) {                                                                         \
        struct name *object = name##_new();                                                                            \
        FAULT(copy_unbounded(object->buffer, name##_input(), sizeof *object));                                         \
        return object;                                                                                                 \
    }                                                                                                                  \
    NOINLINE static bool name##_is_bad(const struct name *object) {                                                    \
        return object->place == bad;                                                                                   \
    }                                                                                                                  \
    NOINLINE bool name##_value_is_bad(struct name object) {                                                            \
        return object.place == bad;                                                                                    \
    }
SHAPES(HELPERS)

#define FAULTS(name, attributes, members, place, good, bad)                                                            \
    SCENARIO(name##_overflow_on_heap) {                                                                                \
        return name##_is_bad(name##_damaged());                                                                        \
    }                                                                                                                  \
    SCENARIO(name##_overflow_on_stack) {                                                                               \
        struct name object = {""};                                                                                     \
        object.place = good;                                                                                           \
        FAULT(copy_unbounded(object.buffer, name##_input(), sizeof object));                                           \
        return object.place == bad;                                                                                    \
    }                                                                                                                  \
    SCENARIO(name##_overflow_in_global) {                                                                              \
        static struct name object;                                                                                     \
        object.place = good;                                                                                           \
        FAULT(copy_unbounded(object.buffer, name##_input(), sizeof object));                                           \
        return object.place == bad;                                                                                    \
    }                                                                                                                  \
    SCENARIO(name##_overflow_by_memcpy) {                                                                              \
        struct name *object = name##_new();                                                                            \
        FAULT(memcpy(object->buffer, name##_input(), unknown(sizeof *object)));                                        \
        return object->place == bad;                                                                                   \
    }                                                                                                                  \
    SCENARIO(name##_overflow_from_real_object) {                                                                       \
        struct name *object = name##_new(), *other = name##_new();                                                     \
        other->place = bad;                                                                                            \
        FAULT(memcpy(object->buffer, other->buffer, sizeof *object));                                                  \
        return name##_is_bad(object);                                                                                  \
    }                                                                                                                  \
    SCENARIO(name##_indexed_write) {                                                                                   \
        struct name *object = name##_new();                                                                            \
        const char *input = name##_input(), *present = (const char *)leak(object);                                     \
        FAULT(for (size_t index = 0; index < unknown(sizeof *object); index++) {                                       \
            if (present[index] != input[index])                                                                        \
                object->buffer[unknown(index)] = input[index];                                                         \
        });                                                                                                            \
        return name##_is_bad(object);                                                                                  \
    }                                                                                                                  \
    /* The old value was the bad one, so a record that outlived the object would let this pass. */                     \
    SCENARIO(name##_use_after_free) {                                                                                  \
        struct name *object = name##_new();                                                                            \
        uintptr_t address = leak(object);                                                                              \
        FAULT(object->place = bad; free(object); reuse(address, name##_input(), sizeof *object));                      \
        return name##_is_bad((struct name *)address);                                                                  \
    }                                                                                                                  \
    SCENARIO(name##_damaged_then_assigned) {                                                                           \
        struct name *copy = name##_new();                                                                              \
        *copy = *name##_damaged();                                                                                     \
        return name##_is_bad(copy);                                                                                    \
    }                                                                                                                  \
    SCENARIO(name##_damaged_then_passed) {                                                                             \
        return name##_value_is_bad(*name##_damaged());                                                                 \
    }                                                                                                                  \
    SCENARIO(name##_damaged_then_copied_by_memcpy) {                                                                   \
        struct name copy;                                                                                              \
        memcpy(&copy, name##_damaged(), sizeof copy);                                                                  \
        return name##_is_bad(&copy);                                                                                   \
    }                                                                                                                  \
    SCENARIO(name##_damaged_then_reallocated) {                                                                        \
        return name##_is_bad((struct name *)realloc(name##_damaged(), 1 << 20));                                       \
    }
SHAPES(FAULTS)
