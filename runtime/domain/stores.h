/* How much an instruction writes, from its bytes. */
#pragma once

#include <ucontext.h>

#include "base/base.h"

struct store {
    size_t width; /* the most that it writes from its first address; 0 if there is no telling */
    bool is_exact;
    bool is_repeated; /* `rep stos` or `rep movs`: the width is that of one round */
    bool is_copy;     /* `movs` */
};

/* For the instruction that has just faulted on a write. */
struct store store_in(const ucontext_t *frame);
