// The line that a report suggests relaxes a slot that has no name at the place of the call.
// RUN: bash %S/Inputs/follow-suggestion.sh %t %bailey-cc -O0 %s | FileCheck %s
// RUN: bash %S/Inputs/follow-suggestion.sh %t %bailey-cc -O2 %s | FileCheck %s
// CHECK: fun:call_through
// CHECK-NEXT: diverted
#include "../faults/Inputs/fault.h"

NOINLINE static void call_through(void (**slot)(void)) {
    (*slot)();
}

int main(void) {
    struct session session = {"a", intended};
    overflow(&session);
    call_through(&session.greet);
}
