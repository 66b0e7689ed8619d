/* Makes a portal of each row of private_libc.def: a prefix, the checks of its pointers, and a call.
 *
 * Every integer and pointer is a word here, and the callee is declared by its symbol alone. Its real prototype passes
 * the same registers. */
#include <glob.h>
#include <poll.h>
#include <pthread.h>
#include <pwd.h>
#include <regex.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <termios.h>

#include <netdb.h>

#include "private/entries.h"
#include "private/handles.h"
#include "private/libc/serve.h"

/* For the sizes in the table. A negative count fails in libc, so only its start is checked. */
#define TIMES(count, size) product(count, size)
#define COUNT(value) ((int)(value) < 0 ? (size_t)1 : (size_t)(int)(value))
#define SET(descriptors, set) ((set) ? align_up(COUNT(descriptors), 64) / 8 : 0)

/* A kind of parameter is: its type, its class of register, its check, and what that check needs. */
#define IS_NUMBER uintptr_t, WORD, NOTHING, 0
#define IS_DOUBLE double, REAL, NOTHING, 0
#define IS_FLOAT float, REAL, NOTHING, 0
#define IS_IN(size) uintptr_t, WORD, READ, (size)
#define IS_OUT(size) uintptr_t, WORD, WRITE, (size)
#define IS_STRING IS_IN(1)
#define IS_BUFFER IS_OUT(1)
#define IS_STRING_UP_TO(limit) IS_IN((limit) != 0)
#define IS_BUFFER_UP_TO(limit) IS_OUT((limit) != 0)
#define IS_STRING_COPY uintptr_t, WORD, COPY, 0
#define IS_END IS_OUT(sizeof(char *))
#define IS_HANDLE(kind) uintptr_t, WORD, HANDLE, HOLDS_##kind
#define IS_CALLBACK IS_NUMBER
#define IS_OLD_BLOCK IS_NUMBER
#define IS_MORE uintptr_t, MORE, NOTHING, 0
#define IS_WIDE IS_MORE
#define IS_LIST IS_IN(sizeof(va_list))

#define CHECK_NOTHING(name, unused)
#define CHECK_READ(name, size) check_read(visit, is_private, (const void *)(name), size);
#define CHECK_WRITE(name, size) check_write(visit, is_private, (const void *)(name), size);
#define CHECK_COPY(name, unused)                                                                                       \
    CHECK_READ(name, 1)                                                                                                \
    FREED char *name##_copy = trusted_copy((const char *)(name));                                                      \
    (name) = (uintptr_t)name##_copy;
#define CHECK_HANDLE(name, holds)                                                                                      \
    if (UNLIKELY(!holds((const void *)(name))))                                                                        \
        refuse_for(visit.portal, "was given a handle that is not open", visit.caller);

#define HOLDS_STREAM(handle) (!(handle) || has_handle(STREAM_HANDLE, handle))
#define HOLDS_DIRECTORY(handle) (!(handle) || has_handle(DIRECTORY_HANDLE, handle))
#define HOLDS_LIBRARY(handle) has_handle(LIBRARY_HANDLE, handle)
#define HOLDS_THREAD(handle) (has_handle(JOINABLE_THREAD, handle) || has_handle(RUNNING_THREAD, handle))

/* What the rest of a register holds may be a secret, so a public result is widened to all of it. */
static inline double widen_float(float value) {
    uint32_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return __builtin_bit_cast(double, (uint64_t)bits);
}

static inline uintptr_t opened(enum handle_kind kind, uintptr_t handle) {
    if (handle)
        add_handle(kind, (const void *)handle);
    return handle;
}

/* A kind of result is: the callee's type, the portal's, the result registers that the public and the private portal
 * declare public, and the portal's value. */
#define GIVES_VOID int, int, 0, 0, 0
#define GIVES_NEVER int, int, BAILEY_HIDES_ALL, BAILEY_HIDES_ALL, 0
#define GIVES_INT int, long, BAILEY_HIDES_RAX, 0, result
#define GIVES_LONG long, long, BAILEY_HIDES_RAX, 0, result
#define GIVES_TOLD_INT int, long, BAILEY_HIDES_RAX, BAILEY_HIDES_RAX, result
#define GIVES_TOLD_LONG long, long, BAILEY_HIDES_RAX, BAILEY_HIDES_RAX, result
#define GIVES_PAIR ldiv_t, ldiv_t, (BAILEY_HIDES_RAX | BAILEY_HIDES_RDX), 0, result
#define GIVES_FIRST GIVES_LONG
#define GIVES_INSIDE GIVES_LONG
#define GIVES_BLOCK GIVES_TOLD_LONG
#define GIVES_DOUBLE double, double, BAILEY_HIDES_XMM0, 0, result
#define GIVES_FLOAT float, double, BAILEY_HIDES_XMM0, 0, widen_float(result)
#define GIVES_LONG_DOUBLE long double, long double, (BAILEY_HIDES_X87 | BAILEY_RETURNS_X87), BAILEY_RETURNS_X87, result
#define GIVES_OPENED(kind) uintptr_t, uintptr_t, BAILEY_HIDES_RAX, 0, opened(kind##_HANDLE, result)
#define GIVES_LASTING_TEXT const char *, char *, BAILEY_HIDES_RAX, 0, lasting_text(result)
#define GIVES_BRIEF_TEXT const char *, char *, BAILEY_HIDES_RAX, 0, brief_text(visit.portal, result)

/* EACH(STEP, kind...) is STEP(name, register, type, class, check, need) for each parameter. */
#define APPLY(macro, ...) macro(__VA_ARGS__)
#define ONE(STEP, name, place, kind) APPLY(STEP, name, place, IS_##kind)
#define EACH_0(STEP)
#define EACH_1(STEP, a_) ONE(STEP, a, "rdi", a_)
#define EACH_2(STEP, a_, b_) EACH_1(STEP, a_) ONE(STEP, b, "rsi", b_)
#define EACH_3(STEP, a_, b_, c_) EACH_2(STEP, a_, b_) ONE(STEP, c, "rdx", c_)
#define EACH_4(STEP, a_, b_, c_, d_) EACH_3(STEP, a_, b_, c_) ONE(STEP, d, "rcx", d_)
#define EACH_5(STEP, a_, b_, c_, d_, e_) EACH_4(STEP, a_, b_, c_, d_) ONE(STEP, e, "r8", e_)
#define EACH_6(STEP, a_, b_, c_, d_, e_, f_) EACH_5(STEP, a_, b_, c_, d_, e_) ONE(STEP, f, "r9", f_)
#define SEVENTH(a, b, c, d, e, f, chosen, ...) chosen
#define EACH(STEP, ...)                                                                                                \
    SEVENTH(__VA_ARGS__ __VA_OPT__(, ) EACH_6, EACH_5, EACH_4, EACH_3, EACH_2, EACH_1, EACH_0, )                       \
    (STEP __VA_OPT__(, ) __VA_ARGS__)

/* These two steps put a comma before each item, and LIST_OF drops the first. */
#define DECLARED(name, place, type, class, check, need) , type name
#define PASSED(name, place, type, class, check, need) , name
#define AFTER_FIRST(first, ...) __VA_ARGS__
#define LIST_OF(...) AFTER_FIRST(__VA_ARGS__)

#define CHECKED(name, place, type, class, check, need) CHECK_##check(name, need)

/* The rest is assembly text. The buffer of variable arguments arrives in r10, and becomes the last argument. */
#define WORD_COUNTS(word, real, more) word
#define REAL_COUNTS(word, real, more) real
#define MORE_COUNTS(word, real, more) more
#define COUNTED_WORD(name, place, type, class, check, need) class##_COUNTS("+1", "", "")
#define COUNTED_REAL(name, place, type, class, check, need) class##_COUNTS("", "+1", "")
#define TAKEN_BUFFER(name, place, type, class, check, need) class##_COUNTS("", "", "|" AS_TEXT(BAILEY_TAKES_BUFFER))
#define MOVED_BUFFER(name, place, type, class, check, need) class##_COUNTS("", "", "mov %r10, %" place)

/* clang-format off */
#define ANY_WORD(shown, ...) "(" AS_TEXT(BAILEY_HIDES_ALL) "^" AS_TEXT(shown) ")" EACH(TAKEN_BUFFER, __VA_ARGS__)
#define PUBLIC_WORD(shown, ...)                                                                                        \
    ANY_WORD(shown, __VA_ARGS__) "|((1<<(0" EACH(COUNTED_WORD, __VA_ARGS__) "))-1)"                                    \
                                 "|(((1<<(0" EACH(COUNTED_REAL, __VA_ARGS__) "))-1)<<8)"
/* clang-format on */

/* How a portal is served: whether it shares errno with libc, whether it calls serve_NAME, and whether that is told the
 * region. */
#define PORTAL(symbol, text, word, privately, shares_errno, is_served, callee, extra, type, value, ...)                \
    ENTRY_ASSEMBLY(symbol, word, "" EACH(MOVED_BUFFER, __VA_ARGS__))                                                   \
    ENTRY_BODY(symbol) type portal##symbol(LIST_OF(EACH(DECLARED, __VA_ARGS__))) {                                     \
        __attribute__((unused)) const bool is_private = privately;                                                     \
        const struct visit visit = {text, CALLER};                                                                     \
        EACH(CHECKED, __VA_ARGS__)                                                                                     \
        if ((is_served) || (shares_errno))                                                                             \
            current_thread()->visit = visit;                                                                           \
        if (shares_errno)                                                                                              \
            private_errno_out();                                                                                       \
        __attribute__((unused)) __auto_type result = callee(LIST_OF(extra(is_private) EACH(PASSED, __VA_ARGS__)));     \
        if (shares_errno)                                                                                              \
            private_errno_in();                                                                                        \
        if ((is_served) || (shares_errno))                                                                             \
            this_thread->visit.caller = 0;                                                                             \
        return value;                                                                                                  \
    }

/* What BAILEY_RELEASE_TO leads to. It has no prefix, so a program reaches it only through a portal of its own, which
 * has shared errno. A file that does the work in another way overrides it. */
#define KEPT_WORD(name)
#define KEPT_REAL(name)
#define KEPT_MORE(name) RELEASED_ARGUMENT(name);
#define KEPT(name, place, type, class, check, need) KEPT_##class(name)
#define RELEASED(symbol, text, word, privately, shares_errno, is_served, callee, extra, type, value, ...)              \
    EXPORT __attribute__((weak, cold)) type symbol(LIST_OF(EACH(DECLARED, __VA_ARGS__))) {                             \
        __attribute__((unused)) const bool is_private = true;                                                          \
        __attribute__((unused)) const struct visit visit = begin_released_visit(text);                                 \
        EACH(CHECKED, __VA_ARGS__)                                                                                     \
        EACH(KEPT, __VA_ARGS__)                                                                                        \
        __attribute__((unused)) __auto_type result = callee(LIST_OF(EACH(PASSED, __VA_ARGS__)));                       \
        this_thread->visit.caller = 0;                                                                                 \
        return value;                                                                                                  \
    }

#define WITH_REGION(item) , item
#define WITHOUT_REGION(item)

/* Which of a row's two portals share errno, which is public. */
#define NEITHER_SHARES false, false
#define FIRST_SHARES true, false
#define BOTH_SHARE true, true

#define PORTALS_(text, public, private, callee, symbol, SECOND, shares_errno, shares_privately, is_served, extra,      \
                 callee_type, type, shown, shown_privately, value, ...)                                                \
    extern callee_type callee(LIST_OF(extra(bool) EACH(DECLARED, __VA_ARGS__))) __asm__(symbol);                       \
    PORTAL(public, text, PUBLIC_WORD(shown, __VA_ARGS__), false, shares_errno, is_served, callee, extra, type, value,  \
           __VA_ARGS__)                                                                                                \
    SECOND(private, text, ANY_WORD(shown_privately, __VA_ARGS__), true, shares_privately, is_served, callee, extra,    \
           type, value, __VA_ARGS__)
#define PORTALS(...) PORTALS_(__VA_ARGS__)

/* The name is pasted and quoted at once, because libc's headers define some as macros. */
/* clang-format off */
#define PUBLIC(name, result, ...)                                                                                      \
    PORTALS(#name, __bailey_public_##name, __bailey_released_##name, call_##name, #name, RELEASED,                     \
            FIRST_SHARES, false, WITHOUT_REGION, GIVES_##result, __VA_ARGS__)
#define EITHER(name, result, ...)                                                                                      \
    PORTALS(#name, __bailey_public_##name, __bailey_private_##name, call_##name, #name, PORTAL,                        \
            FIRST_SHARES, false, WITHOUT_REGION, GIVES_##result, __VA_ARGS__)
#define PURE(name, result, ...)                                                                                        \
    PORTALS(#name, __bailey_public_##name, __bailey_private_##name, call_##name, #name, PORTAL,                        \
            NEITHER_SHARES, false, WITHOUT_REGION, GIVES_##result, __VA_ARGS__)
#define TELLING(name, result, ...)                                                                                     \
    PORTALS(#name, __bailey_public_##name, __bailey_private_##name, call_##name, #name, PORTAL,                        \
            BOTH_SHARE, false, WITHOUT_REGION, GIVES_##result, __VA_ARGS__)
#define SERVED_PUBLIC(name, result, ...)                                                                               \
    PORTALS(#name, __bailey_public_##name, __bailey_released_##name, call_##name, "serve_" #name, RELEASED,            \
            FIRST_SHARES, true, WITHOUT_REGION, GIVES_##result, __VA_ARGS__)
#define SERVED_EITHER(name, result, ...)                                                                               \
    PORTALS(#name, __bailey_public_##name, __bailey_private_##name, call_##name, "serve_" #name, PORTAL,               \
            FIRST_SHARES, true, WITH_REGION, GIVES_##result, __VA_ARGS__)
#define SERVED_PURE(name, result, ...)                                                                                 \
    PORTALS(#name, __bailey_public_##name, __bailey_private_##name, call_##name, "serve_" #name, PORTAL,               \
            NEITHER_SHARES, true, WITH_REGION, GIVES_##result, __VA_ARGS__)
#define SERVED_TELLING(name, result, ...)                                                                              \
    PORTALS(#name, __bailey_public_##name, __bailey_private_##name, call_##name, "serve_" #name, PORTAL,               \
            BOTH_SHARE, true, WITH_REGION, GIVES_##result, __VA_ARGS__)
/* clang-format on */
#define BY_HAND(...)

#include "abi/private_libc.def"
