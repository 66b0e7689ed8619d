/* The lists that ignore= names. They are read at start-up, into memory that is then made read-only. */
#pragma once

#include "base/ignore_list.h"

/* Only for start-up. On failure, returns an errno; or EILSEQ, and the mistake. */
int ignore_add_file(const char *path, struct ignore_mistake *mistake);

extern __attribute__((visibility("hidden"))) const struct loaded_list *ignore_lists;

static inline bool has_ignore_lists(void) {
    return UNLIKELY(ignore_lists);
}

/* For a name in a loaded file's site. The answer is cached by its address. */
bool ignore_names(const char *name);
/* When a file is loaded, since its names may lie where those of a closed one did. */
void ignore_forget_answers(void);
