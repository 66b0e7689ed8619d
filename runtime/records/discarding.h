/* MADV_DONTNEED empties private anonymous memory, but shared pages keep their contents, and a file's go back to the
 * file's. Only the kernel knows which is which, since memory can be mapped without the runtime's seeing it. */
#pragma once

#include "base/base.h"

/* Each ends the records of what whole pages have lost to that advice, which the kernel has just taken. */
void records_follow_dontneed(uintptr_t start, size_t size);
void records_follow_remove(uintptr_t start, size_t size);
