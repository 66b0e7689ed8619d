/* MADV_DONTNEED empties private anonymous memory, but shared pages keep their contents, and a file's go back to the
 * file's. Only the kernel knows which is which, since memory can be mapped without the runtime's seeing it. */
#pragma once

#include "base/base.h"

typedef int madvise_function(void *, size_t, int);

/* Gives MADV_DONTNEED or its locked form through `madvise`, and ends the records of what the pages lose. */
int discard_with_records(void *memory, size_t length, int advice, madvise_function *madvise);
/* For pages that MADV_REMOVE has just emptied. */
void records_follow_remove(uintptr_t start, size_t size);
