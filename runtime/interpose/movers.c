#include "interpose/movers.h"

#include "base/functions.h"
#include "process/loader.h"

RO_AFTER_START struct definitions movers[MOVER_COUNT];

void *past_plt(void *function) {
    struct module module;
    if (!module_containing((uintptr_t)function, &module) || !module_is_main(&module))
        return function;
    return (void *)behind_plt(&module, (uintptr_t)function) ?: function;
}

#ifdef BAILEY_STATIC

static struct definitions definitions_of(void *real, void *first) {
    return (struct definitions){is_in_libc((uintptr_t)past_plt(real)) ? real : NULL, real, first, past_plt(first)};
}

/* Weak, so that the interposers alone decide what the link pulls in. */
#define DECLARE_WRAPPED(name) extern __attribute__((weak)) void __real_##name(void), __wrap_##name(void);
#define DECLARE_UNWRAPPED(name) extern __attribute__((weak)) void plain_##name(void) __asm__(#name);
FOR_EACH_WRAPPED_MOVER(DECLARE_WRAPPED)
FOR_EACH_JUMP(DECLARE_WRAPPED)
DECLARE_UNWRAPPED(reallocarray)

#define FIND_WRAPPED(name) MOVER(name) = definitions_of(__real_##name, __wrap_##name);
#define FIND_UNWRAPPED(name) MOVER(name) = definitions_of(plain_##name, plain_##name);

void find_movers(void) {
    FOR_EACH_WRAPPED_MOVER(FIND_WRAPPED)
    FOR_EACH_JUMP(FIND_WRAPPED)
    FIND_UNWRAPPED(reallocarray)
}

#else

#include "base/dynamic.h"
#include "base/next.h"

const char *mover_name(enum mover mover) {
#define NAME(name) #name,
    static const char names[][sizeof "_obstack_newchunk"] = {FOR_EACH_MOVER(NAME)};
    return names[mover];
}

void *find_next_mover(enum mover mover) {
    return next_definition(mover_name(mover));
}

void find_movers(void) {
    for (enum mover mover = 0; mover < MOVER_COUNT; mover++) {
        movers[mover].libc = libc_definition(mover_name(mover));
        movers[mover].first = dlsym(RTLD_DEFAULT, mover_name(mover));
        movers[mover].behind_first = past_plt(movers[mover].first);
        movers[mover].next = find_next_mover(mover);
    }
}

#endif
