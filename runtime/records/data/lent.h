/* Each thread remembers what its calls under way have been entrusted with, so that a longjmp can take it back. */
#pragma once

#include "records/data/pieces.h"

/* `frame` lies just below the caller's. */
void note_lent(struct objects objects, uintptr_t frame);
void note_returned(struct objects objects);
