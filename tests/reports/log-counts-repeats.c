// With on_violation=log the program goes on. Each place is reported once, and its count follows at exit.
// RUN: %bailey-cc -O2 %s -o %t && rm -f %t.jsonl
// RUN: BAILEY_OPTIONS=on_violation=log %t > %t.out 2> %t.err
// RUN: test "$(grep -c diverted %t.out)" = 6
// RUN: FileCheck %s --implicit-check-not=bailey: < %t.err
// RUN: BAILEY_OPTIONS=on_violation=log:report=%t.jsonl %t | diff - %t.out
// RUN: %records %t.jsonl | FileCheck %s --check-prefix=FILE
// RUN: BAILEY_OPTIONS=on_violation=log:on_violation=abort %aborts %t
// CHECK: bailey: function-pointer: {{.*}} in greet (
// CHECK: bailey: function-pointer: {{.*}} in main (
// CHECK: bailey: repeats: 5 times in all, function-pointer in greet (
// FILE-COUNT-2: action=log
// FILE: kind=repeats
// FILE: function=greet
// FILE: of=function-pointer
// FILE-NEXT: count=5
// FILE-NEXT: message=overwritten before a call
// FILE-NEXT: ignore=field:session.greet
// FILE-NEXT: executable=/{{.*}}log-counts-repeats.c.tmp
// FILE: records=3
#include "../faults/Inputs/fault.h"

int main(void) {
    struct session session = {"a", intended};
    overflow(&session);
    for (int round = 0; round < 5; round++)
        greet(&session);
    session.greet();
}
