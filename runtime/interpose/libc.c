#include "interpose/libc.h"

#include "core/modules.h"

#ifdef BAILEY_STATIC

bool is_in_libc(uintptr_t function) {
    struct module program = main_module();
    return is_system_address(&program, function);
}

bool interposers_are_in_effect(void) {
    return true;
}

void find_libc(void) {}

#else

#include <gnu/libc-version.h>

#include "interpose/next.h"

SEALED void *next_functions[NEXT_COUNT + 1];

SEALED static uintptr_t libc_start, libc_end;

#define LAST_FOUND (NEXT_COUNT - 1)
/* One more entry, which is sealed with the rest: any address if the interposers are in effect. */
#define IN_EFFECT NEXT_COUNT

static bool stop_at_runtime_or_libc(const struct module *module, const void *context) {
    bool *is_runtime = (bool *)context;
    *is_runtime = module_contains(module, (uintptr_t)stop_at_runtime_or_libc);
    return *is_runtime || module_contains(module, (uintptr_t)gnu_get_libc_version());
}

/* Symbols are searched for in the order that modules were loaded. */
static bool runtime_precedes_libc(void) {
    bool runtime_is_first = false;
    any_module(stop_at_runtime_or_libc, &runtime_is_first);
    return runtime_is_first;
}

void *find_next_function(enum next_index index) {
#define NAME(name) #name,
    static const char names[][sizeof "pthread_rwlock_timedrdlock"] = {FOR_EACH_INTERPOSED(NAME)};
    return next_definition(names[index]);
}

void find_libc(void) {
    struct dl_find_object libc;
    if (_dl_find_object((void *)gnu_get_libc_version(), &libc) == 0) {
        libc_start = (uintptr_t)libc.dlfo_map_start;
        libc_end = (uintptr_t)libc.dlfo_map_end;
    }
    next_functions[IN_EFFECT] = runtime_precedes_libc() ? next_functions : NULL;
    for (enum next_index index = 0; index < NEXT_COUNT; index++)
        next_functions[index] = find_next_function(index);
}

bool is_in_libc(uintptr_t function) {
    return function >= libc_start && function < libc_end;
}

bool interposers_are_in_effect(void) {
    return next_functions[LAST_FOUND] ? next_functions[IN_EFFECT] != NULL : runtime_precedes_libc();
}

#endif
