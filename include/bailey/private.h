/* Data that cannot leak from code built with -fbailey-private. See docs/reference/private.md.
 * Under -fbailey-trusted, and under another compiler, everything here does nothing. */
#ifndef BAILEY_PRIVATE_H
#define BAILEY_PRIVATE_H

#if defined(__BAILEY__) && defined(__cplusplus)

/* Clang drops the labels from C++ types, so accepting them would protect nothing. */
#define BAILEY_PRIVATE _Pragma("GCC error \"BAILEY_PRIVATE is for C only\"")
#define BAILEY_PUBLIC
#define BAILEY_TRUSTED
#define BAILEY_MAY_BRANCH
#define BAILEY_RELEASE_TO(...) extern int bailey_release

#elif defined(__BAILEY__) && !defined(__BAILEY_TRUSTED__)

/* A qualifier, placed like const: `BAILEY_PRIVATE char *key` is a public pointer to private bytes. */
#define BAILEY_PRIVATE __attribute__((btf_type_tag("bailey_private")))
/* The opposite. It is the default, except under -fbailey-private=all and for locals, whose labels are inferred. */
#define BAILEY_PUBLIC __attribute__((btf_type_tag("bailey_public")))
/* On the prototype of a function that is defined in a trusted file. */
#define BAILEY_TRUSTED __attribute__((bailey_trusted))
/* On a function that may branch on private data, and so leak it by what it does. `bailey verify` lists these. */
#define BAILEY_MAY_BRANCH __attribute__((noinline, section("bailey_may_branch")))
/* At file scope: from here on, these functions of libc may be given private data. `bailey verify` lists them. */
#define BAILEY_RELEASE_TO(...) extern int bailey_release __attribute__((annotate("bailey_release", __VA_ARGS__)))

#else

#define BAILEY_PRIVATE
#define BAILEY_PUBLIC
#define BAILEY_TRUSTED
#define BAILEY_MAY_BRANCH
#define BAILEY_RELEASE_TO(...) extern int bailey_release

#endif

#endif
