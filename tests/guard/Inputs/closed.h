#include <bailey/vault.h>

/* The address of a vault that is closed again. It is readable, so that a build that checks only stores can make it. */
static inline char *closed_vault(void) {
    bailey_vault *vault = bailey_vault_create(4096, BAILEY_VAULT_READABLE);
    char *contents = (char *)bailey_vault_open(vault);
    bailey_vault_close(vault);
    return contents;
}
