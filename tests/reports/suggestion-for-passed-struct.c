// The line that a report suggests relaxes a struct that is passed by value.
// RUN: bash %S/Inputs/follow-suggestion.sh %t %bailey-cc -O0 %s | FileCheck %s
// RUN: bash %S/Inputs/follow-suggestion.sh %t %bailey-cc -O2 %s | FileCheck %s
// CHECK: {{fun|field|type}}:
// CHECK-NEXT: diverted
#include "../faults/Inputs/fault.h"

NOINLINE void call(struct session copy) {
    copy.greet();
}

int main(void) {
    struct session session = {"a", intended};
    overflow(&session);
    call(session);
}
