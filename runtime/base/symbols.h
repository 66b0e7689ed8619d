#pragma once

#include "base/modules.h"
#include "base/text.h"

/* Names an address from what is in memory. It opens no file, so it works in a chroot and under a seccomp filter. */
void describe_address(struct text *text, uintptr_t address);
/* Adds the bare name of the function that holds an instruction, or nothing if it is unknown. */
void add_function_name(struct text *text, const struct module *module, uintptr_t instruction);
