#pragma once

#include "base/text.h"

/* Names an address from what is in memory. It opens no file, so it works in a chroot and under a seccomp filter. */
void describe_address(struct text *text, uintptr_t address);
