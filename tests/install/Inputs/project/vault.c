#include <bailey/vault.h>
#include <stdio.h>

int main(void) {
    bailey_vault *vault = bailey_vault_create(1, 0);
    puts(vault && bailey_vault_open(vault) ? "opened" : "failed");
}
