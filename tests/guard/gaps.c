// A walk that is checked only at its start stops in the gap, and a long range is judged as a whole.
// RUN: %bailey-cc -O2 -fbailey-guard %s -o %t
// RUN: not --crash %t walk 2>&1 | FileCheck %s -D#%%x,OFFSET=0x1000
// RUN: not --crash %t range 2>&1 | FileCheck %s -D#%%x,OFFSET=0
// CHECK: start [[#%x,START:]]
// CHECK: bailey: vault: write outside the bounds of a vault in main
// CHECK-NEXT: address 0x[[#START+OFFSET]]
#include <bailey/vault.h>

#include <stdio.h>
#include <string.h>

int main(int count, char **arguments) {
    char *start = bailey_vault_open(bailey_vault_create(4096, BAILEY_VAULT_READABLE));
    fprintf(stderr, "start %lx\n", (unsigned long)start);
    size_t far = (size_t)count << 32;
    if (strcmp(arguments[1], "range") == 0)
        memset(start, 1, far);
    for (size_t index = 0; index < far; index += 64)
        start[index] = 1;
}
