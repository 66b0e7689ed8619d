// Code that cannot write pays nothing for its return address, a leaf needs no table, tail calls stay jumps, and one
// check of a vtable pointer serves the uses after it.
// RUN: %bailey-cxx -O2 -S %s -o - | FileCheck %s

struct Shape {
    [[gnu::pure]] virtual int area() const;
    [[gnu::pure]] virtual int edges() const;
};

extern "C" {

int total;

// CHECK-LABEL: {{^}}only_reads:
// CHECK-NOT: {{%gs|%xmm|%rsp}}
// CHECK: retq
int only_reads(const int *numbers) {
    return total += numbers[0];
}

// CHECK-LABEL: {{^}}writes:
// CHECK-NEXT: .cfi_startproc
// CHECK-NOT: {{%gs|push}}
// CHECK: movq (%rsp), %xmm
// CHECK-NOT: {{%gs|push}}
// CHECK: retq
void writes(int *number) {
    ++*number;
}

// CHECK-LABEL: {{^}}passes_on:
// CHECK-NOT: {{%rsp|push}}
// CHECK: jmpq *
int passes_on(const Shape *shape) {
    return shape->area();
}

// CHECK-LABEL: {{^}}asks_twice:
// CHECK: __bailey_check_vtable
// CHECK-NOT: __bailey_check_vtable
// CHECK: .cfi_endproc
int asks_twice(const Shape *shape, const int *wanted) {
    int result = shape->area();
    for (int index = 0; wanted[index] != 0; index++)
        result += wanted[index];
    return result + shape->edges();
}
}
