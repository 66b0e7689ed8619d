/* Every shape of checked field. SHAPES(X) calls X(name, attributes of the struct, members, place, good, bad), where
 * members is a macro that takes the annotation, and place is the part that a decision reads. */
#ifndef BAILEY_TESTS_SHAPES_H
#define BAILEY_TESTS_SHAPES_H

#include "ordinary.h"

#include <stdbool.h>

enum role { GUEST = 1, ADMIN = 2 };

struct limits {
    char kind;
    long most;
};

union number {
    double real;
    long whole;
};

typedef int four_ints __attribute__((vector_size(16)));

static const char guest_home[] = "guest", admin_home[] = "admin";

#define PACKED __attribute__((packed))
#define HIGH_BIT ((unsigned __int128)1 << 127)

#define BOOL(CHECKED) CHECKED bool value;
#define CHAR(CHECKED) CHECKED char value;
#define SHORT(CHECKED) CHECKED short value;
#define INT(CHECKED) CHECKED int value;
#define LONG(CHECKED) CHECKED long value;
#define INT128(CHECKED) CHECKED unsigned __int128 value;
#define BIT_INT(CHECKED) CHECKED unsigned _BitInt(37) value;
#define FLOAT(CHECKED) CHECKED float value;
#define DOUBLE(CHECKED) CHECKED double value;
#define LONG_DOUBLE(CHECKED) CHECKED long double value;
#define COMPLEX(CHECKED) CHECKED _Complex double value;
#define VECTOR(CHECKED) CHECKED four_ints value;
#define ENUM(CHECKED) CHECKED enum role value;
#define POINTER(CHECKED) CHECKED const char *value;
#define FUNCTION_POINTER(CHECKED) CHECKED operation value;
#define VOLATILE(CHECKED) CHECKED volatile int value;
#define ATOMIC(CHECKED) CHECKED _Atomic(int) value;
#define MISALIGNED(CHECKED)                                                                                            \
    char before[5];                                                                                                    \
    CHECKED long value;                                                                                                \
    char after;
#define ONE_BIT(CHECKED)                                                                                               \
    unsigned before : 3;                                                                                               \
    CHECKED unsigned value : 1;                                                                                        \
    unsigned after : 4;
#define WIDE_BITS(CHECKED)                                                                                             \
    long before : 5;                                                                                                   \
    CHECKED long value : 43;                                                                                           \
    long after : 9;
#define ARRAY(CHECKED) CHECKED short value[5];
#define LONG_ARRAY(CHECKED) CHECKED char value[20][15];
#define STRUCT(CHECKED) CHECKED struct limits value;
#define UNION(CHECKED) CHECKED union number value;
#define NESTED(CHECKED)                                                                                                \
    struct {                                                                                                           \
        char kind;                                                                                                     \
        CHECKED int value;                                                                                             \
    } inner[3];
#define ANONYMOUS(CHECKED)                                                                                             \
    struct {                                                                                                           \
        char kind;                                                                                                     \
        CHECKED int value;                                                                                             \
    };
#define CHECKED_TYPE(CHECKED)                                                                                          \
    struct CHECKED {                                                                                                   \
        char kind;                                                                                                     \
        int value;                                                                                                     \
    } inner;

/* Wide values differ in their last byte alone, so that a check of the first word would miss it. */
#define SHAPES(X)                                                                                                      \
    X(boolean, , BOOL, value, false, true)                                                                             \
    X(byte, , CHAR, value, 'g', 'a')                                                                                   \
    X(half_word, , SHORT, value, 1, 0x101)                                                                             \
    X(word, , INT, value, 1, 0x1000001)                                                                                \
    X(double_word, , LONG, value, 1, 0x100000000000001)                                                                \
    X(quad_word, , INT128, value, 1, (HIGH_BIT | 1))                                                                   \
    X(odd_width, , BIT_INT, value, 1, 0x1000000001)                                                                    \
    X(single, , FLOAT, value, 1.5F, -1.5F)                                                                             \
    X(real, , DOUBLE, value, 1.5, -1.5)                                                                                \
    X(extended, , LONG_DOUBLE, value, 1.5L, -1.5L)                                                                     \
    X(complex_number, , COMPLEX, value, 1.5, (1.5 + 2.0i))                                                             \
    X(vector, , VECTOR, value[3], 1, 2)                                                                                \
    X(enumeration, , ENUM, value, GUEST, ADMIN)                                                                        \
    X(pointer, , POINTER, value, guest_home, admin_home)                                                               \
    X(callback, , FUNCTION_POINTER, value, twice, square)                                                              \
    X(volatile_word, , VOLATILE, value, 1, 2)                                                                          \
    X(atomic_word, , ATOMIC, value, 1, 2)                                                                              \
    X(misaligned, PACKED, MISALIGNED, value, 1, 0x100000000000001)                                                     \
    X(one_bit, , ONE_BIT, value, 0, 1)                                                                                 \
    X(wide_bits, PACKED, WIDE_BITS, value, 1, (-(1L << 42) + 1))                                                       \
    X(array, , ARRAY, value[4], 1, 2)                                                                                  \
    X(long_array, , LONG_ARRAY, value[19][14], 1, 2)                                                                   \
    X(whole_struct, , STRUCT, value.most, 1, 2)                                                                        \
    X(whole_union, , UNION, value.whole, 1, 2)                                                                         \
    X(nested, , NESTED, inner[2].value, 1, 2)                                                                          \
    X(anonymous, , ANONYMOUS, value, 1, 2)                                                                             \
    X(checked_type, , CHECKED_TYPE, inner.value, 1, 2)

/* Declares `struct name`, with a buffer before its checked data, and an unannotated twin. */
#define DECLARE_SHAPE(name, attributes, members, place, good, bad)                                                     \
    struct attributes name {                                                                                           \
        char buffer[16];                                                                                               \
        members(BAILEY_CHECKED)                                                                                        \
    };                                                                                                                 \
    struct attributes name##_twin {                                                                                    \
        char buffer[16];                                                                                               \
        members()                                                                                                      \
    };

#endif
