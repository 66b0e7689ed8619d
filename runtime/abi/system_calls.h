/* The rows of abi/system_calls.def, which explains them, for C and C++. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

enum buffer_shape {
    SHAPE_NONE,
    SHAPE_START,
    SHAPE_BYTES,
    SHAPE_TYPED_BYTES,
    SHAPE_VECTORS,
    SHAPE_REMOTE_VECTORS,
    SHAPE_MESSAGE,
    SHAPE_MESSAGES,
    SHAPE_STRINGS,
};

struct call_buffer {
    enum buffer_shape shape;
    uint8_t argument;
    bool is_written;
};

/* A list that ends with SHAPE_NONE. It is empty for a call that has no row. */
static inline const struct call_buffer *buffers_of(long number) {
    static const struct call_buffer none = {SHAPE_NONE, 0, false};
    switch (number) {
#define IN(argument, shape) {SHAPE_##shape, argument, false}
#define OUT(argument, shape) {SHAPE_##shape, argument, true}
#define SYSTEM_CALL(name, ...)                                                                                         \
    case SYS_##name: {                                                                                                 \
        static const struct call_buffer row[] = {__VA_ARGS__, {SHAPE_NONE, 0, false}};                                 \
        return row;                                                                                                    \
    }
#include "abi/system_calls.def"
#undef SYSTEM_CALL
#undef OUT
#undef IN
    default:
        return &none;
    }
}
