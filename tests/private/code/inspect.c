// `bailey inspect` names the confined files and the trusted functions.
// RUN: %confined && %bailey inspect --all %t | FileCheck %s --check-prefixes=MIXED,CHECK
// RUN: %bailey inspect --json %t | FileCheck %s --check-prefix=JSON
// RUN: llvm-strip %t && %bailey inspect --all %t | FileCheck %s --check-prefix=STRIPPED
// RUN: %bailey-cc -fbailey-private -c %s -o %t.o
// RUN: %bailey inspect --all %t.o | FileCheck %s --check-prefixes=OBJECT,CHECK
// RUN: rm -f %t.a && llvm-ar rc %t.a %t.o && %bailey inspect --all %t.a | FileCheck %s --check-prefixes=ARCHIVE,CHECK
//
// MIXED: hardened executable
// OBJECT: confined object
// ARCHIVE: confined archive
// CHECK: confined files 1 ({{.*}}inspect.c)
// CHECK-NEXT: confined functions 1
// CHECK-NEXT: no pointer integrity
// CHECK: trusted functions, which can release private data:
// CHECK-NEXT: show{{.*}}BAILEY_PRIVATE
// MIXED: runtime libbailey-private.so
//
// JSON: "private": {
// JSON-NEXT: "units": 1,
// JSON: "trusted_functions": [
//
// STRIPPED: confined files 1
// STRIPPED-NEXT: stripped from 1 of 1
#include "Inputs/show.h"

int main(void) {
    SHOW(1);
}
