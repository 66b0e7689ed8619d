/* Foreign code's longjmp may leave a call that checked data is entrusted to. */
#include "interpose/libc.h"
#include "interpose/movers.h"
#include "records/data_table.h"
#include "records/slots/jump_buffers.h"

#define JUMP_INTERPOSER(name)                                                                                          \
    RARE_INTERPOSER(!hidden_fixed()->is_basic, void, name, (buffer, value), void *buffer, int value) {                 \
        hidden_enter_from_hardened();                                                                                  \
        if (data_in_use())                                                                                             \
            data_follow_jump((uintptr_t)__builtin_frame_address(0), jump_buffer_stack((uintptr_t)buffer));             \
        __attribute__((musttail)) return NEXT(name)(buffer, value);                                                    \
    }
FOR_EACH_JUMP(JUMP_INTERPOSER)
