// A slot written as bytes at a computed offset is reported. With the suggested line it runs as it does plain.
// RUN: %plain -O2 -fno-strict-aliasing %s -o %t.plain && %t.plain > %t.expected
// RUN: for level in -O0 -O2; do \
// RUN:   bash %S/Inputs/follow-suggestion.sh %t %bailey-cc $level -fno-strict-aliasing %s \
// RUN:     | FileCheck %s && \
// RUN:   FileCheck %s --check-prefix=REPORT < %t.report && \
// RUN:   %t 2>&1 | diff %t.expected - || exit 1; \
// RUN: done
// REPORT: bailey: function-pointer:
// CHECK: field:session.greet
// CHECK-NEXT: intended
// CHECK-NEXT: configured
#include "../faults/Inputs/fault.h"

#include <stddef.h>

static void configured(void) {
    mark("configured");
}

// As a table of options would: nothing here says that the field is a function pointer.
NOINLINE void set_option(void *object, size_t offset, void *value) {
    write_word(object, offset, (uintptr_t)value);
}

int main(void) {
    struct session session = {"a", intended};
    greet(&session);
    set_option(&session, offsetof(struct session, greet), (void *)configured);
    greet(&session);
}
