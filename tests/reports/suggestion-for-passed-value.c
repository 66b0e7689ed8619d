// The line that a report suggests relaxes a value that is passed on, and called somewhere else.
// RUN: bash %S/Inputs/follow-suggestion.sh %t %bailey-cc -O0 %s | FileCheck %s
// RUN: bash %S/Inputs/follow-suggestion.sh %t %bailey-cc -O2 %s | FileCheck %s
// CHECK: field:session.greet
// CHECK-NEXT: diverted
#include "../faults/Inputs/fault.h"

NOINLINE void call(void (*function)(void)) {
    function();
}

int main(void) {
    struct session session = {"a", intended};
    overflow(&session);
    call(session.greet);
}
