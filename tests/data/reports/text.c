// A report names the place, the data, and both values; the file has the same, as JSON.
// RUN: %bailey-cc -O0 -I%support %s -o %t.O0 && %aborts %t.O0 field | FileCheck %s --check-prefix=FIELD
// RUN: %bailey-cc -O2 -I%support %s -o %t && %aborts %t field | FileCheck %s --check-prefix=FIELD
// RUN: %aborts %t global | FileCheck %s --check-prefix=GLOBAL
// RUN: %aborts %t untagged | FileCheck %s --check-prefix=UNTAGGED
// RUN: rm -f %t.jsonl && BAILEY_OPTIONS=report=%t.jsonl %aborts %t field
// RUN: %records %t.jsonl | FileCheck %s --check-prefix=JSON --match-full-lines
#include "../Inputs/legal.h"

typedef struct {
    BAILEY_CHECKED unsigned char role;
} untagged;

BAILEY_CHECKED long highest_quota = 0x1122334455667788;

NOINLINE static void stray_write(const void *data) {
    *(volatile char *)unknown((uintptr_t)data) = 'A';
}

NOINLINE int may_delete(const struct session *session) {
    // FIELD:      bailey: data: overwritten before a read in may_delete ({{.*}}text.c:[[@LINE+5]])
    // FIELD-NEXT:   name      session.level
    // FIELD-NEXT:   slot      0x{{[0-9a-f]+$}}
    // FIELD-NEXT:   expected  0x7{{$}}
    // FIELD-NEXT:   found     0x41{{$}}
    return session->level;
}

// JSON:     format=1
// JSON-DAG: kind=data
// JSON-DAG: message=overwritten before a read
// JSON-DAG: action=abort
// JSON-DAG: function=may_delete
// JSON-DAG: file={{.*}}text.c
// JSON-DAG: line=[[@LINE-9]]
// JSON-DAG: name=session.level
// JSON-DAG: slot=0x{{[0-9a-f]+}}
// JSON-DAG: expected=0x7
// JSON-DAG: found=0x41
// JSON:     records=1

// GLOBAL:      bailey: data: overwritten before a read in main
// GLOBAL-NEXT:   name      highest_quota
// GLOBAL:        expected  0x1122334455667788
// GLOBAL-NEXT:   found     0x1122334455667741

// UNTAGGED: name      untagged.role
// UNTAGGED: if the program is correct, call bailey_data_define

int main(int argc, char **argv) {
    static struct session session = {"a", 7};
    static untagged user;
    stray_write(&session.level);
    stray_write(&highest_quota);
    stray_write(&user.role);
    return *argv[1] == 'f' ? may_delete(&session) : *argv[1] == 'g' ? highest_quota > 0 : user.role;
}
