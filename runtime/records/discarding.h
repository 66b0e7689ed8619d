/* MADV_DONTNEED empties private anonymous memory, but shared pages keep their contents, and a file's go back to the
 * file's. Only the kernel knows which is which, since memory can be mapped without the runtime's seeing it. */
#pragma once

#include "base/base.h"

typedef int madvise_function(void *, size_t, int);

/* Gives the advice through `madvise`, and ends the records of what the pages lose. */
int advise_with_records(void *memory, size_t length, int advice, madvise_function *madvise);
/* After advice other than MADV_DONTNEED has been taken. Some lets the kernel zero pages later, or in a child. */
void records_follow_advice(uintptr_t start, size_t size, int advice);
/* Ends the records of checked data in those pages of the range that are all zero. */
void data_follow_zeroing(uintptr_t start, size_t size);
void data_follow_fork(void);
