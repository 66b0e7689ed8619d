/* Data that cannot leak from code built with -fbailey-private. See docs/reference/private.md.
 * Without that flag, and under another compiler, everything here does nothing. */
#ifndef BAILEY_PRIVATE_H
#define BAILEY_PRIVATE_H

#if defined(__BAILEY__) && defined(__cplusplus)

/* Clang drops the labels from C++ types, so accepting them would protect nothing. */
#define BAILEY_PRIVATE _Pragma("GCC error \"BAILEY_PRIVATE is for C only\"")
#define BAILEY_PUBLIC
#define BAILEY_TRUSTED

#elif defined(__BAILEY_PRIVATE__)

/* A qualifier, placed like const: `BAILEY_PRIVATE char *key` is a public pointer to private bytes. */
#define BAILEY_PRIVATE __attribute__((btf_type_tag("bailey_private")))
/* The opposite. It is the default, except under -fbailey-private=all and for locals, whose labels are inferred. */
#define BAILEY_PUBLIC __attribute__((btf_type_tag("bailey_public")))
/* On the prototype of a function that is defined in a file built without -fbailey-private. */
#define BAILEY_TRUSTED __attribute__((bailey_trusted))

#else

#define BAILEY_PRIVATE
#define BAILEY_PUBLIC
#define BAILEY_TRUSTED

#endif

#endif
