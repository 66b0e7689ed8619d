/* bailey doctor runs this on each isolation mechanism. Given an argument, it writes to a vault that is closed. */
#include <bailey/vault.h>
#include <stdio.h>

int main(int argc, char **argv) {
    (void)argv;
    /* Readable, since guard does not stop reads unless it is asked to. */
    bailey_vault *vault = bailey_vault_create(1, BAILEY_VAULT_READABLE);
    if (!vault) {
        perror("cannot create a vault");
        return 1;
    }
    char *byte = bailey_vault_open(vault);
    *byte = 1;
    bailey_vault_close(vault);
    if (argc > 1)
        *byte = 2;
    puts(*(const char *)bailey_vault_view(vault) == 1 ? "intended" : "changed");
    return 0;
}
