#pragma once

#include <stddef.h>
#include <stdint.h>

/* These tell that the program is about to change the protection of some of its memory, or give it a key. */
void data_protect(uintptr_t start, size_t size, int protection);
void data_expect_closed_pages(void);
