// The interface over ordinary memory, on which every access that a vault must stop takes effect.
#include <bailey/vault.h>
#include <stdlib.h>

enum { MARGIN = 1 << 16 };

bailey_vault *bailey_vault_create(size_t size, unsigned flags) {
    return (bailey_vault *)((char *)calloc(1, MARGIN + size + MARGIN) + MARGIN);
}

void *bailey_vault_open(bailey_vault *vault) {
    return vault;
}

void bailey_vault_close(bailey_vault *vault) {}

const void *bailey_vault_view(const bailey_vault *vault) {
    return vault;
}

const char *bailey_vault_mechanism(const bailey_vault *vault) {
    return "plain";
}

void bailey_vault_destroy(bailey_vault *vault) {}
