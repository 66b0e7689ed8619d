/* Trusted functions that print private values, so that tests can compare them with a plain build's. */
#ifndef BAILEY_TESTS_SHOW_H
#define BAILEY_TESTS_SHOW_H

#include <bailey/private.h>
#include <stddef.h>

#ifndef LABEL
#define LABEL BAILEY_PRIVATE
#endif

/* With external linkage, this keeps the optimiser from seeing through a call. */
#define OPAQUE __attribute__((noinline, weak))

BAILEY_TRUSTED void show(const char *name, BAILEY_PRIVATE long value);
BAILEY_TRUSTED void show_real(const char *name, BAILEY_PRIVATE double value);

#define SHOW(value) show(#value, (value))
#define SHOW_REAL(value) show_real(#value, (double)(value))

#endif
