#include "domain/libraries.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>
#include <wchar.h>

#include "domain/rollback.h"

typedef void terminate_handler(void);

/* Present only if the program has the C++ library, or an unwinder. */
#define OPTIONAL extern __attribute__((weak, visibility("default")))
OPTIONAL void *__cxa_get_globals(void);
OPTIONAL void *__cxa_allocate_exception(size_t size);
OPTIONAL terminate_handler *set_terminate(terminate_handler *handler) __asm__("_ZSt13set_terminatePFvvE");
OPTIONAL const void *classic_locale(void) __asm__("_ZNSt6locale7classicEv");
OPTIONAL const void *characters_of(const void *locale) __asm__("_ZSt9use_facetISt5ctypeIcEERKT_RKSt6locale");
OPTIONAL void fill_widening(const void *characters) __asm__("_ZNKSt5ctypeIcE13_M_widen_initEv");
OPTIONAL void fill_narrowing(const void *characters) __asm__("_ZNKSt5ctypeIcE14_M_narrow_initEv");
OPTIONAL int __signgam;
#pragma weak _Unwind_Backtrace

/* clang-format off */
#define FOR_EACH_WHAT(X) \
    X(_ZNKSt9exception4whatEv) X(_ZNKSt11logic_error4whatEv) X(_ZNKSt13runtime_error4whatEv) \
    X(_ZNKSt9bad_alloc4whatEv) X(_ZNKSt20bad_array_new_length4whatEv) X(_ZNKSt8bad_cast4whatEv) \
    X(_ZNKSt10bad_typeid4whatEv) X(_ZNKSt17bad_function_call4whatEv) X(_ZNKSt12bad_weak_ptr4whatEv)
/* clang-format on */
#define DECLARE_WHAT(name) OPTIONAL const char *name(const void *exception);
FOR_EACH_WHAT(DECLARE_WHAT)

void _pthread_cleanup_push(struct _pthread_cleanup_buffer *entry, void (*routine)(void *), void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *entry, int execute);

/* glibc describes its thread structure to debuggers: a member's size in bits, its count and its offset. */
#ifdef BAILEY_STATIC
extern __attribute__((weak)) const uint32_t _thread_db_pthread_cancelhandling[3];
#define CANCELLATION_MEMBER _thread_db_pthread_cancelhandling
#else
#define CANCELLATION_MEMBER dlsym(RTLD_DEFAULT, "_thread_db_pthread_cancelhandling")
#endif

/* The two lists of clean-up handlers come just before the cancellation state. An entry of our own confirms that. */
static uint32_t find_cleanups(void) {
    const uint32_t *member = CANCELLATION_MEMBER;
    if (!member)
        return 0;
    uint32_t offset = member[2] - sizeof(struct list_heads);
    struct _pthread_cleanup_buffer entry;
    _pthread_cleanup_push(&entry, NULL, NULL);
    bool is_there = load_word((uintptr_t)__builtin_thread_pointer() + offset) == (uintptr_t)&entry;
    _pthread_cleanup_pop(&entry, 0);
    return is_there ? offset : 0;
}

static void find_loader(void) {
#ifndef BAILEY_STATIC
    struct dl_find_object loader;
    if (_dl_find_object((void *)_r_debug.r_brk, &loader) == 0) {
        domain_tables()->loader.start = (uintptr_t)loader.dlfo_map_start;
        domain_tables()->loader.size = (uintptr_t)loader.dlfo_map_end - (uintptr_t)loader.dlfo_map_start;
    }
#endif
}

static _Unwind_Reason_Code stop_at_once(struct _Unwind_Context *context, void *unused) {
    (void)context;
    (void)unused;
    return _URC_END_OF_STACK;
}

static int compare_as_equal(const void *left, const void *right) {
    (void)left;
    (void)right;
    return 0;
}

static void warm_up_unwinder(void *backtrace) {
    if (backtrace)
        ((__typeof__(&_Unwind_Backtrace))backtrace)(stop_at_once, NULL);
}

#ifndef BAILEY_STATIC
void prepare_needs_of(void *library) {
    warm_up_unwinder(dlsym(library, "_Unwind_Backtrace"));
    domain_tables()->gamma_sign = domain_tables()->gamma_sign ?: (uintptr_t)dlsym(library, "__signgam");
}
#endif

static void warm_up_streams(void) {
    if (classic_locale && characters_of && fill_widening && fill_narrowing) {
        fill_widening(characters_of(classic_locale()));
        fill_narrowing(characters_of(classic_locale()));
    }
}

/* These write global state at their first use, as no domain may. qsort does so for an array of 1 KiB or more. */
static void warm_up(void) {
    warm_up_unwinder(_Unwind_Backtrace);
    warm_up_streams();
    uint64_t array[128] = {0};
    qsort(array, sizeof array / sizeof *array, sizeof *array, compare_as_equal);
}

/* The usual handler would note that the process is ending, and print a line for every rollback. */
static void terminate_only_the_domain(void) {
    if (is_in_domain())
        roll_back((struct fault){
            .cause = BAILEY_FAULT_ABORT,
            .breach = {.kind = "domain", .problem = "std::terminate", .instruction = current_domain()->call.function}});
    terminate_handler *next = (terminate_handler *)domain_tables()->next_terminate_handler;
    (next ?: abort)();
}

void prepare_libraries(void) {
    warm_up();
    find_loader();
    domain_tables()->gamma_sign = domain_tables()->gamma_sign ?: (uintptr_t)&__signgam;
    domain_tables()->cleanups_offset = find_cleanups();
    /* Two threads may both get here. */
    if (set_terminate && !__atomic_exchange_n(&domain_tables()->has_terminate_handler, true, __ATOMIC_ACQ_REL))
        domain_tables()->next_terminate_handler = (uintptr_t)set_terminate(terminate_only_the_domain);
}

#ifdef BAILEY_STATIC
OPTIONAL int match_pattern(const char *pattern, const char *name, int flags) __asm__("__fnmatch");
#else
int match_pattern(const char *pattern, const char *name, int flags) __asm__("fnmatch");
#endif

/* fnmatch notes the environment at its first bracket, once for bytes and once for wide characters. */
static void warm_up_patterns(void) {
    __typeof__(match_pattern) *match = match_pattern;
    if (match) {
        match("[a]", "a", 0);
        match("[a]", "\xff", 0);
    }
}

void load_locale(void) {
    int saved_errno = errno;
    char bytes[MB_LEN_MAX];
    wcrtomb(bytes, L'\0', &(mbstate_t){0});
    strerror(ENOENT);
    warm_up_patterns();
    errno = saved_errno;
}

void find_thread_lists(void) {
    domain_thread.libc_errno = &errno;
    uint32_t offset = domain_tables()->cleanups_offset;
    domain_thread.cleanups = offset ? (uintptr_t)__builtin_thread_pointer() + offset : 0;
    domain_thread.exceptions = __cxa_get_globals ? (uintptr_t)__cxa_get_globals() : 0;
}

struct address_range library_state_at(uintptr_t address, bool is_for_libc) {
    const struct address_range states[] = {
        {(uintptr_t)domain_thread.libc_errno, sizeof errno},
        {domain_tables()->gamma_sign, sizeof __signgam},
        {domain_thread.exceptions, sizeof(struct list_heads)},
        {is_for_libc ? domain_thread.cleanups : 0,
         sizeof(struct list_heads) + sizeof(int)}, /* with the cancellation state */
    };
    for (size_t index = 0; index < sizeof states / sizeof *states; index++)
        if (states[index].start && address - states[index].start < states[index].size)
            return states[index];
    return (struct address_range){0};
}

bool allocates_exception(uintptr_t return_address) {
    const size_t first_call_within = 48;
    return __cxa_allocate_exception && return_address - (uintptr_t)__cxa_allocate_exception < first_call_within;
}

bool describes_exception(uintptr_t function) {
#define OR_IS(name) || function == (uintptr_t)(name)
    return function && (false FOR_EACH_WHAT(OR_IS));
}
