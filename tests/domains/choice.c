// Which mechanism a domain gets. With none at hand there is an error, and nothing runs unprotected.
// RUN: %bailey-cc %s -o %t && %bailey-cc -fbailey-guard %s -o %t.guarded

// RUN: %on-keys %t | FileCheck %s -DPLAIN=pkey -DSEALED=pkey
// RUN: %on-keys %t.guarded | FileCheck %s -DPLAIN=guard -DSEALED=pkey
// RUN: %on-keys env BAILEY_OPTIONS=domains=pkey %t.guarded | FileCheck %s -DPLAIN=pkey -DSEALED=pkey
// RUN: %emulator --without-keys -- %t.guarded | FileCheck %s -DPLAIN=guard -DSEALED=unsupported
// RUN: %emulator --without-keys -- %t | FileCheck %s -DPLAIN=unsupported -DSEALED=unsupported
// CHECK: ordinary: [[PLAIN]], child: [[PLAIN]]
// CHECK-NEXT: sealed: [[SEALED]], child: [[SEALED]]

// RUN: not %emulator --without-keys -- env BAILEY_OPTIONS=domains=pkey %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NEEDS -DNAME=pkey
// RUN: not env BAILEY_OPTIONS=domains=guard %t 2>&1 | FileCheck %s --check-prefix=NEEDS -DNAME=guard
// NEEDS: bailey: domains=[[NAME]] needs {{.*}}-fbailey-guard
// NEEDS-NOT: ordinary

// RUN: not env BAILEY_OPTIONS=domains=pages %t 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: not env BAILEY_OPTIONS=domains=hidden %t 2>&1 | FileCheck %s --check-prefix=REFUSED
// REFUSED: bailey: {{.*}}domains
// REFUSED-NOT: ordinary
#include <bailey/domain.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

static long mechanism_of_a_child(void *unused) {
    return (long)bailey_domain_mechanism(bailey_domain_create(NULL));
}

static void describe(const char *label, unsigned flags) {
    bailey_domain *domain = bailey_domain_create(&(bailey_domain_options){sizeof(bailey_domain_options), flags});
    const char *own = domain ? bailey_domain_mechanism(domain) : errno == ENOTSUP ? "unsupported" : strerror(errno);
    long child = (long)"unsupported";
    if (bailey_domain_call(domain, mechanism_of_a_child, NULL, &child) != (domain ? BAILEY_OK : -EBADF))
        child = (long)"a wrong status";
    printf("%s: %s, child: %s\n", label, own, (const char *)child);
}

int main(void) {
    describe("ordinary", 0);
    describe("sealed", BAILEY_DOMAIN_SEALED);
}
