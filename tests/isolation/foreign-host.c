// Where libc comes before libbailey, new threads cannot be seen, so only pages is available.
// RUN: %bailey-cc -DLIBRARY -shared -fPIC %s -o %t.so && %plain %s -o %t
// RUN: %aborts %on-keys %t %t.so | FileCheck %s -DMECHANISM=pages
// RUN: %refuses 1 "needs libbailey to be loaded before libc" %on-keys env BAILEY_OPTIONS=vaults=pkey %t %t.so
// RUN: %plain %s -Wl,--no-as-needed %link-runtime -o %t.linked
// RUN: %aborts %on-keys %t.linked %t.so | FileCheck %s -DMECHANISM=pkey
// CHECK: using [[MECHANISM]]
// CHECK-NEXT: bailey: vault: write to a closed vault in use_vault
#include <bailey/vault.h>
#include <dlfcn.h>
#include <stdio.h>

#ifdef LIBRARY

void use_vault(void) {
    bailey_vault *vault = bailey_vault_create(1, 0);
    volatile char *secret = bailey_vault_open(vault);
    *secret = 1;
    bailey_vault_close(vault);
    fprintf(stderr, "using %s\n", bailey_vault_mechanism(vault));
    *secret = 2;
}

#else

int main(int argc, char **argv) {
    ((void (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "use_vault"))();
}

#endif
