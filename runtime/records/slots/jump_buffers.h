#pragma once

#include "base/base.h"

/* A buffer that crosses a call by value leaves its records behind. The sender doubts one that they do not vouch
 * for, and the receiver trusts any other. */
void jump_buffer_send(uintptr_t buffer, uint64_t position);
void jump_buffer_receive(uintptr_t buffer, uint64_t position);

/* The stack pointer that a jump to the buffer restores. */
uintptr_t jump_buffer_stack(uintptr_t buffer);
