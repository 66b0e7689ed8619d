// Under on_violation=log the program computes what the plain build does, and each place is reported once.
// RUN: %plain -O2 -I%support %s -o %t.plain && %t.plain > %t.expected
// RUN: %bailey-cc -O0 -I%support %s -o %t.O0 && %bailey-cc -O2 -I%support %s -o %t.O2
// RUN: for program in %t.O0 %t.O2; do rm -f %t.jsonl && \
// RUN:   BAILEY_OPTIONS=on_violation=log $program 2> %t.errors | diff - %t.expected && \
// RUN:   BAILEY_OPTIONS=on_violation=log:report=%t.jsonl $program 2>&1 | diff - %t.expected && \
// RUN:   FileCheck %s --implicit-check-not='bailey: data: overwritten' < %t.errors && \
// RUN:   %records %t.jsonl | FileCheck %s --check-prefix=JSON --match-full-lines || exit 1; done
#include "../Inputs/legal.h"

// CHECK: bailey: data: overwritten before a read in read_session
// CHECK: name      session.level
// JSON:     kind=data
// JSON:     kind=repeats
// JSON-DAG: of=data
// JSON-DAG: count=3
// JSON-DAG: name=session.level
// JSON:     records=2
int main(void) {
    struct session session = {"a", 7};
    for (int round = 0; round < 3; round++) {
        session.name[unknown(16)] = (char)round;
        SHOW(read_session(&session));
        // A legitimate store ends the disagreement.
        session.level = 7;
        SHOW(read_session(&session));
    }
}
