// Names cannot forge a line of a report, drive the terminal or break the JSON.
// RUN: %bailey-cc -O2 -g %s -o %t && rm -f %t.jsonl
// RUN: BAILEY_OPTIONS=report=%t.jsonl %aborts %t > %t.out
// RUN: FileCheck %s --implicit-check-not='{{^}}bailey:' < %t.out
// RUN: not grep '[^ -~]' %t.out
// RUN: %records %t.jsonl | FileCheck %s --check-prefix=FILE
// CHECK: bailey: function-pointer: {{.*}} in caf\xc3\xa9 (a"b\x5c\x1b[2J\x0abailey: forged\x0d\xe2\x80\xae.c:
// CHECK: found r\xc3\xa9ponse
// FILE: function=caf\xc3\xa9
// FILE-NEXT: file=a"b\x5c\x1b[2J\x0abailey: forged\x0d\xe2\x80\xae.c
// FILE: records=1
#include "../faults/Inputs/fault.h"

#line 1 "a\"b\\\033[2J\nbailey: forged\r\342\200\256.c"
static void r\u00e9ponse(void) {
    mark("diverted");
}

static void caf\u00e9(struct session *session) {
    session->greet();
}

int main(void) {
    struct session session = {"a", intended};
    write_word(session.name, sizeof session.name, (uintptr_t)r\u00e9ponse);
    caf\u00e9(&session);
}
