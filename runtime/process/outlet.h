/* Writes lines in a way that the program cannot notice: with no signal, no change to errno or to the descriptor's
 * flags, and no wait without end. */
#pragma once

#include "base/text.h"

/* What earlier writes to one destination have left behind. */
struct outlet {
    bool is_torn;    /* it ends in the middle of a line */
    bool is_stalled; /* it stayed full, so it is not waited for until it has taken something */
};

/* Writes the text and a newline to a descriptor that does not block. Returns 0 or an errno. */
int outlet_write(struct outlet *outlet, int descriptor, struct text *line);
/* `is_last` says that the process is about to be ended. */
void write_to_standard_error(struct text *text, bool is_last);
