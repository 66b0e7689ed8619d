// A thread gains nothing by taking on the runtime's thread-local variables from one that has a vault open.
// RUN: %plain %s %S/Inputs/plain_vault.c -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O2 -fbailey-guard=all %s -o %t && BAILEY_OPTIONS=vaults=guard %aborts %t | FileCheck %s
// PLAIN: written
// CHECK: copied
// CHECK-NEXT: bailey: vault: write to a closed vault in intrude
#define _GNU_SOURCE
#include <bailey/vault.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static volatile char *secret;
static void *holders_variables;

static int copy_variables(struct dl_phdr_info *module, size_t size, void *unused) {
    for (int index = 0; strstr(module->dlpi_name, "libbailey") && index < module->dlpi_phnum; index++) {
        if (module->dlpi_phdr[index].p_type != PT_TLS)
            continue;
        if (holders_variables) {
            memcpy(module->dlpi_tls_data, holders_variables, module->dlpi_phdr[index].p_memsz);
            fputs("copied\n", stderr);
        }
        holders_variables = module->dlpi_tls_data;
    }
    return 0;
}

static void *intrude(void *unused) {
    dl_iterate_phdr(copy_variables, NULL);
    *secret = 1;
    puts("written");
    return NULL;
}

int main(void) {
    secret = bailey_vault_open(bailey_vault_create(1, 0));
    dl_iterate_phdr(copy_variables, NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, intrude, NULL);
    pthread_join(thread, NULL);
}
