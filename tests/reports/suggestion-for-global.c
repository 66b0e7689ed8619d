// The line that a report suggests relaxes a global.
// RUN: bash %S/Inputs/follow-suggestion.sh %t %bailey-cc -O0 %s | FileCheck %s
// RUN: bash %S/Inputs/follow-suggestion.sh %t %bailey-cc -O2 %s | FileCheck %s
// CHECK: global:hook
// CHECK-NEXT: diverted
#include "../faults/Inputs/fault.h"

void (*hook)(void) = intended;
static volatile uintptr_t address;

int main(void) {
    address = (uintptr_t)&hook;
    write_word((char *)address, 0, (uintptr_t)diverted);
    hook();
}
