// The report prints the path and marks its bad edge, with names where the file has them.
// RUN: gcc -O1 -g -I%S/Inputs %s -o %t && rm -f %t.jsonl
// RUN: not %paths --report %t.jsonl -- %t 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=JSON < %t.jsonl
// RUN: %gcc -O1 %s -o %t.stripped
// RUN: not %paths -- %t.stripped 2>&1 | FileCheck %s --check-prefix=STRIPPED
#include "swap.h"

OPAQUE static void greet(void) {
    puts("hello");
}

OPAQUE static void serve(void (*reply)(void)) {
    parse();
    reply();
    // CHECK: bailey: path: call to a function other than the callback that was passed in serve (report.c:[[@LINE-1]])
}
// CHECK-NEXT: stopped before execve
// CHECK-NEXT: expected greet (report.c:
// CHECK-NEXT: found leave_marker (paths.h:
// CHECK-NEXT: path
// CHECK-NOT: bad edge
// CHECK: call main (report.c:{{[0-9]+}}) -> serve (report.c:{{[0-9]+\)$}}
// CHECK: return parse (swap.h:{{[0-9]+}}) -> serve (report.c:{{[0-9]+\)$}}
// CHECK-NEXT: call* serve (report.c:{{[0-9]+}}) -> leave_marker (paths.h:{{[0-9]+}}) <-- bad edge
// CHECK-NOT: bad edge
// CHECK: syscall {{.*}}libc.so.6+0x

// JSON-DAG: "kind":"path"
// JSON-DAG: "function":"serve"
// JSON-DAG: "bad_edge":{{[1-9]}}
// JSON-DAG: "path":["

// STRIPPED: call* report.c.tmp.stripped+0x{{[0-9a-f]+}} -> report.c.tmp.stripped+0x{{[0-9a-f]+}} <-- bad edge

int main(void) {
    swapped_out = greet;
    swapped_in = leave_marker;
    serve(greet);
}
