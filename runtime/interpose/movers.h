/* A mover is a libc function that copies, sorts, inserts or grows the caller's objects, so that records must follow.
 * The list also has the few others that hardened code and rebinding.c must recognise by address.
 *
 * Besides ours, a name may have three definitions: libc's, the next in the search order, and the first. A keeper is a
 * wrapper that keeps the records in step and calls one of them. Calls reach keepers by interposition, by rebinding.c or
 * by stand_ins.c. */
#pragma once

#include "abi/interposed.h"
#include "base/base.h"

#define FOR_EACH_JUMP(X) X(longjmp) X(_longjmp) X(siglongjmp) X(__longjmp_chk)
/* The static libc's lsearch and reallocarray call memcpy and realloc, which are wrapped. */
#define FOR_EACH_MOVER(X) FOR_EACH_WRAPPED_MOVER(X) X(lsearch) X(reallocarray) FOR_EACH_JUMP(X)

#define MOVER_INDEX(name) MOVER_##name,
enum mover { FOR_EACH_MOVER(MOVER_INDEX) MOVER_COUNT };

/* All are NULL until start-up calls find_movers. */
struct definitions {
    void *libc;         /* NULL if a static program has its own */
    void *next;         /* the one that ours hides */
    void *first;        /* what the program's pointers to it hold: it may be ours, or a PLT entry */
    void *behind_first; /* `first`, or the function behind it if it is a PLT entry */
};

extern __attribute__((visibility("hidden"))) struct definitions movers[MOVER_COUNT];

#define MOVER(name) (movers[MOVER_##name])

/* Start-up calls these in order. The second replaces copy_slowly with libc's memcpy and memmove, the third fills the
 * table that __bailey_stand_in consults, and the last rebinds the files that are loaded already. */
void find_movers(void);
void use_libc_copies(void);
void choose_stand_ins(void);
void start_rebinding(void);

/* For an untyped copy that is about to happen, in a thread that may not have entered the runtime. */
void carry_records(void *destination, const void *source, size_t size);

const char *mover_name(enum mover mover);
/* The function that a PLT entry leads to. Any other address is returned as it is. */
void *past_plt(void *function);

#ifdef BAILEY_STATIC
#define NEXT_MOVER(name)                                                                                               \
    ({                                                                                                                 \
        extern void __real_##name(void);                                                                               \
        (void *)__real_##name;                                                                                         \
    })
#else
void *find_next_mover(enum mover mover);
#define NEXT_MOVER(name) (MOVER(name).next ?: find_next_mover(MOVER_##name))
#endif

/* Defines a keeper. keeping_libc_NAME calls libc's own NAME, keeping_first_NAME the first definition, and
 * keeping_next_NAME, which is our interposer, the next. */
#define KEEPER(result, which, name, ...) result keeping_##which##_##name(__VA_ARGS__)
/* For a file that needs only their addresses, and not their types. */
#define DECLARE_KEEPERS(name)                                                                                          \
    extern __attribute__((visibility("hidden"))) void keeping_libc_##name(void), keeping_first_##name(void),           \
        keeping_next_##name(void);

/* Whether a function that hardened code has named is our interposer, or a PLT entry for it. */
#define IS_OUR_MOVER(name, named)                                                                                      \
    ((void *)(named) == (void *)keeping_next_##name ||                                                                 \
     ((void *)(named) == MOVER(name).first && MOVER(name).behind_first == (void *)keeping_next_##name))

/* Makes keeping_next_NAME the interposer. The symbol has no size, which keeps Valgrind from replacing our realloc and
 * free with its own: it replaces libc's, which ours call. */
#ifdef BAILEY_STATIC
#define EXPORT_KEEPER(name) __asm__(".weak __wrap_" #name "\n.set __wrap_" #name ", keeping_next_" #name)
/* Makes a static link pull in the real function. */
#define REQUIRE_REAL(name)                                                                                             \
    extern void __real_##name(void);                                                                                   \
    __attribute__((used)) static void (*const required_##name)(void) = __real_##name
#else
#define EXPORT_KEEPER(name) __asm__(".globl " #name "\n.set " #name ", keeping_next_" #name "\n.size " #name ", 0")
#define REQUIRE_REAL(name) _Static_assert(true, "")
#endif
