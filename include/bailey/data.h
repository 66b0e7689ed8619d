/* Data that must hold the last value that the program stored in it. See docs/reference/data.md.
 * Under another compiler everything here does nothing. */
#ifndef BAILEY_DATA_H
#define BAILEY_DATA_H

#include <stddef.h>

#ifdef __BAILEY__

#ifdef __BAILEY_PRIVATE__
/* A header that trusted files share still compiles. */
#define BAILEY_CHECKED __attribute__((unavailable("-fbailey-private cannot check data; use it in a trusted file")))
#else
#define BAILEY_CHECKED __attribute__((bailey_checked))
#endif

#ifdef __cplusplus
extern "C" {
#endif
void __bailey_data_define(const volatile void *start, size_t size) __attribute__((nothrow));
void __bailey_data_check(const volatile void *start, size_t size) __attribute__((nothrow));
void __bailey_data_forget(const volatile void *start, size_t size) __attribute__((nothrow));
#ifdef __cplusplus
}
#endif

/* For writes that the compiler cannot see: what these bytes hold now is their legitimate value. */
#define bailey_data_define(start, size) __bailey_data_define(start, size)
/* Reports a violation unless each byte holds its legitimate value. A byte that has none must be zero. */
#define bailey_data_check(start, size) __bailey_data_check(start, size)
/* Ends the life of these bytes' values, as free does. */
#define bailey_data_forget(start, size) __bailey_data_forget(start, size)

#else

#define BAILEY_CHECKED
#define bailey_data_define(start, size) ((void)(start), (void)(size))
#define bailey_data_check(start, size) ((void)(start), (void)(size))
#define bailey_data_forget(start, size) ((void)(start), (void)(size))

#endif

/* The same pointer, but it may be kept anywhere, and writes through it need bailey_data_define. */
/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
#define bailey_data_untracked(pointer) ((__typeof__(&*(pointer)))(size_t)(pointer))
/* The same for offsetof. */
#define bailey_data_untracked_offset(type, member) (0 + offsetof(type, member))

#endif
