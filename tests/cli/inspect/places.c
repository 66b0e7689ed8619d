// Relaxed and unprotected places are named, in every form of the file.
// RUN: %bailey-cc -c %s -o %t.o && %bailey inspect --all %t.o | FileCheck %s
// RUN: %bailey-cc %t.o -o %t && %bailey inspect --all %t | FileCheck %s
// RUN: strip %t && %bailey inspect --all %t | FileCheck %s
// RUN: %bailey inspect --json %t | %python -m json.tool --compact | FileCheck %s --check-prefix=JSON

// CHECK: hardened {{object|executable}}
// CHECK: returns exact
// CHECK: exact checks {{[1-9]}}
// CHECK: relaxed checks {{[1-9]}}
// JSON: {"format":1,{{.*}}"kind":"executable","status":"hardened","protection":{"units":1,
// JSON-SAME: "returns":["exact"]
// JSON-SAME: "function":"call_union","reason":"union"}
// JSON-SAME: "linking":{"relro":true,"immediate_binding":true}

void (*exact)(void);
union {
    long number;
    void (*function)(void);
} value;

void call_exact(void) {
    exact();
}

// CHECK: relaxed places:
// CHECK-NEXT: call_union ({{.*}}places.c:[[#@LINE+2]]): the pointer shares a union with data
void call_union(void) {
    value.function();
}

// CHECK: unprotected places:
// CHECK-NEXT: bare ({{.*}}): the function is naked
__attribute__((naked)) void bare(void) {
    __asm__("ret");
}

int main(void) {
    return 0;
}
