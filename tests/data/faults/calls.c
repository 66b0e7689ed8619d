// bailey_data_define, bailey_data_check and bailey_data_forget, on memory that has no annotation.
// RUN: %bailey-cc -O2 -I%support %s -o %t
// RUN: %t | FileCheck %s --check-prefix=QUIET
// RUN: for fault in changed zeroed forgotten freed undefined; do for size in 1 7 8 100 5000; do \
// RUN:   %aborts %t $fault $size | FileCheck %s || exit 1; done; done
//
// Under another compiler they do nothing but evaluate their arguments.
// RUN: %plain -O2 -std=c99 -Wall -Wextra -Werror -I%support %s -o %t.plain
// RUN: %t.plain changed 8 | FileCheck %s --check-prefix=QUIET
#include "../Inputs/legal.h"

// QUIET: passed, with 3 evaluations
// CHECK: faulty
// CHECK-NEXT: bailey: data:
// CHECK-NOT: passed

static void legal_uses(char *bytes, size_t size) {
    bailey_data_check(bytes, size);
    bailey_data_define(NULL, 0);
    bailey_data_check(NULL, 0);
    bailey_data_forget(NULL, 0);
    memset(bytes, 1, size);
    bailey_data_define(bytes, size);
    bailey_data_check(bytes, size);
    // The bytes on either side are no part of it.
    bytes[-1] = bytes[size] = 9;
    bailey_data_check(bytes + size / 2, size - size / 2);
    bailey_data_forget(bytes, size);
    memset(bytes, 0, size);
    bailey_data_check(bytes, size);
    memset(bytes, 2, size);
    bailey_data_define(bytes, size);
}

int main(int argc, char **argv) {
    const char *fault = argc == 3 ? argv[1] : "";
    size_t size = argc == 3 ? strtoul(argv[2], NULL, 10) : 300;
    char *block = calloc(size + 64, 1), *bytes = (char *)unknown((uintptr_t)block + 35);
    legal_uses(bytes, size);
    if (*fault) {
        puts("faulty");
        fflush(stdout);
    }
    if (strcmp(fault, "changed") == 0)
        bytes[size - 1] = 3;
    else if (strcmp(fault, "zeroed") == 0)
        bytes[size - 1] = 0;
    else if (strcmp(fault, "forgotten") == 0)
        bailey_data_forget(bytes + size - 1, 1);
    else if (strcmp(fault, "freed") == 0)
        free(block);
    else if (strcmp(fault, "undefined") == 0)
        size++;
    int evaluations = 0;
    bailey_data_check((evaluations++, bytes), size);
    bailey_data_define((evaluations++, bytes), size);
    bailey_data_forget(bytes, (evaluations++, size));
    printf("passed, with %d evaluations\n", evaluations);
    return 0;
}
