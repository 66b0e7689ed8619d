// Functions written in assembly go into slots, come from a table written in assembly, and call back.
// RUN: %same-as-plain --foreign-object=%S/Inputs/functions.S
#include "ordinary.h"

int add_seven(int), add_eight(int), call_from_assembly(int, operation);
operation hidden_function(void);
extern operation assembly_table[2];

__asm__(".text\nadd_eight: leal 8(%rdi), %eax\nret");

__attribute__((naked)) static int add_ten(int x) {
    __asm__("leal 10(%rdi), %eax\nret");
}

void *volatile as_data = (void *)add_seven;

int main(void) {
    operation functions[] = {add_seven, add_eight, hidden_function(), add_ten, assembly_table[0], assembly_table[1]};
    for (size_t i = 0; i < COUNT(functions); i++) {
        struct job job = {"", functions[i], 100};
        printf("%d\n", run_job(&job));
    }
    printf("%d %d\n", ((operation)as_data)(1), call_from_assembly(9, square));
    return 0;
}
