// Untrusted code that is called inside a domain is rolled back with the reason, and still works outside.
// RUN: %bailey-cc -O1 -fbailey-private -c %s -o %t.o
// RUN: %bailey-cc -O1 -fbailey-guard %s %t.o -o %t
// RUN: env BAILEY_OPTIONS=domains=guard %t 2>&1 | FileCheck %s
// RUN: %on-keys env BAILEY_OPTIONS=domains=pkey %t 2>&1 | FileCheck %s
// CHECK: bailey: domain: code built with -fbailey-private cannot run inside a domain
// CHECK: status 1, and 2 digits outside
#include <bailey/private.h>
#include <stdio.h>

BAILEY_TRUSTED int call_in_domain(long (*function)(void *));

#ifdef __BAILEY_PRIVATE__
static long count_digits(void *unused) {
    char digits[32];
    return snprintf(digits, sizeof digits, "%d", 42 + (unused != NULL)) + (digits[0] != '4');
}

int main(void) {
    int status = call_in_domain(count_digits);
    printf("status %d, and %ld digits outside\n", status, count_digits(NULL));
}
#else
#include <bailey/domain.h>

int call_in_domain(long (*function)(void *)) {
    return bailey_domain_call(bailey_domain_create(NULL), function, NULL, NULL);
}
#endif
