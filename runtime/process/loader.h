/* What only the dynamic loader knows: the list of loaded files, and where libc and the runtime are in it. */
#pragma once

#include "base/modules.h"

typedef bool module_test(const struct module *module, const void *context);
/* Slow: for rare cases whose answer is then remembered. */
bool any_module(module_test *test, const void *context);
bool any_loaded_unit(unit_test *test, const void *context);

/* dl_iterate_phdr. It finds nothing in a process where the loader's lock may be held by a thread that a fork left
 * behind. */
bool ask_loader(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data);

void loader_before_fork(void);
void loader_in_child(void);

void find_libc(void);

/* Whether a function is libc's own. */
bool is_in_libc(uintptr_t function);

/* Whether the program's calls reach our interposers. They do not if libc was loaded first, as in a foreign host. */
bool interposers_are_in_effect(void);
