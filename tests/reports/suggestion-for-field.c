// The line that a report suggests relaxes a field of a struct known only by its typedef.
// RUN: bash %S/Inputs/follow-suggestion.sh %t %bailey-cc -O0 %s | FileCheck %s
// RUN: bash %S/Inputs/follow-suggestion.sh %t %bailey-cc -O2 %s | FileCheck %s
// CHECK: field:client.handlers
// CHECK-NEXT: diverted
#include "../faults/Inputs/fault.h"

typedef struct {
    char name[16];
    void (*handlers[2])(void);
} client;

int main(void) {
    client local = {"a", {intended, intended}};
    write_word(local.name, sizeof local.name, (uintptr_t)diverted);
    local.handlers[0]();
}
