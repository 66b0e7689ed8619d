// Each kind of entry relaxes the place that it names, and an entry for something else does not.
// DEFINE: %{build} = %bailey-cc -O2 -fbailey-ignore=%t.list %s -o %t
// DEFINE: %{relaxes} = %{build} && %t | grep -x diverted && %aborts %t middle | FileCheck %s --check-prefix=ENTRY
// RUN: echo 'fun:dispatch' > %t.list && %{relaxes}
// RUN: echo 'fun:disp*' > %t.list && %{relaxes}
// RUN: echo 'src:*/ignore-entries.c' > %t.list && %{relaxes}
// RUN: echo 'global:current' > %t.list && %{relaxes}
// RUN: echo 'type:session' > %t.list && %{relaxes}
// RUN: echo 'type:struct session' > %t.list && %{relaxes}
// RUN: echo 'field:session.greet' > %t.list && %{relaxes}
// RUN: printf 'fun:main\nsrc:other.c\nglobal:dispatch\ntype:current\nfield:session.name\n' > %t.list
// RUN: %{build} && %aborts %t | FileCheck %s --check-prefix=EXACT
// ENTRY: bailey: function-pointer: not a function's entry
// EXACT: bailey: function-pointer: overwritten
#include "../faults/Inputs/fault.h"

struct session current = {"a", intended};

static void dispatch(void) {
    current.greet();
}

int main(int argc, char **argv) {
    write_word(current.name, sizeof current.name, (uintptr_t)diverted + (argc > 1));
    dispatch();
}
