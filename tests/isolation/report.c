// A report gives the place and the address, and nothing of the contents.
// RUN: %plain %s %S/Inputs/plain_vault.c -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// PLAIN: leaked hunter2

// RUN: %bailey-cc -g -O2 -fbailey-guard=all %s -o %t && rm -f %t.guard %t.pages
// RUN: BAILEY_OPTIONS=vaults=guard:report=%t.guard %aborts %t | FileCheck %s --check-prefixes=CHECK,GUARD
// RUN: BAILEY_OPTIONS=vaults=pages:report=%t.pages %aborts %t | FileCheck %s --check-prefixes=CHECK,PAGES
// CHECK: secret at [[ADDRESS:0x[0-9a-f]+]]
// GUARD-NEXT: bailey: vault: read of a closed vault in peek ({{.*}}report.c:{{[0-9]+}})
// PAGES-NEXT: bailey: vault: read of a closed vault in peek ({{.*}}report.c)
// CHECK-NEXT: address [[ADDRESS]]
// PAGES-NEXT: at peek ({{.*}}report.c:{{[0-9]+\).*}}
// CHECK-NEXT: backtrace peek (
// CHECK-NEXT: main (
// CHECK-COUNT-3: {{^ +[?_a-z]+ \([^ ]+ \+ 0x[0-9a-f]+\)$}}
// CHECK-NOT: {{.}}

// RUN: %records %t.guard | FileCheck %s --check-prefix=JSON
// RUN: %records %t.pages | FileCheck %s --check-prefixes=JSON,JSON-PAGES
// JSON: kind=vault
// JSON: function=peek
// JSON-NEXT: file={{.*}}report.c
// JSON: message=read of a closed vault
// JSON-NEXT: action=abort
// JSON-NEXT: address=0x4{{[0-9a-f]+}}
// JSON-NEXT: access=read
// JSON-PAGES-NEXT: instruction=peek (
// JSON-NEXT: executable=
// JSON-NEXT: build_id=
// JSON-NEXT: backtrace=
// JSON-NEXT: records=1

// RUN: %plain %s %link-runtime -o %t.foreign && %aborts %t.foreign | FileCheck %s --check-prefix=FOREIGN
// FOREIGN: bailey: vault: read of a closed vault in foreign code ({{.*}}.foreign)
#include <bailey/vault.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

__attribute__((noinline)) static uint64_t peek(const volatile uint64_t *secret) {
    return *secret;
}

int main(void) {
    bailey_vault *vault = bailey_vault_create(8, 0);
    void *secret = strcpy(bailey_vault_open(vault), "hunter2");
    bailey_vault_close(vault);
    printf("secret at %p\n", secret);
    fflush(stdout);
    uint64_t leaked = peek(secret);
    printf("leaked %s\n", (char *)&leaked);
}
