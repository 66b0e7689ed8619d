// smap: times what the virtual machine makes cheap and what it makes dear, under whatever BAILEY_OPTIONS names. Prints
// a line for each operation: its name, a tab and its nanoseconds.
#include <bailey/vault.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { BATCH = 64 };
static const double SHORTEST_NS = 2e7;

static bailey_vault *vaults[2];
// Not static, so that every store to it needs a record.
void (*callback)(int);

static void use(bailey_vault *vault) {
    *(volatile char *)bailey_vault_open(vault) = 1;
    bailey_vault_close(vault);
}

static void use_one_vault(int count) {
    (void)count;
    use(vaults[0]);
}

static void use_vaults_in_turn(int count) {
    use(vaults[count % 2]);
}

static void do_nothing(int count) {
    (void)count;
}

static void store_callback(int count) {
    (void)count;
    callback = do_nothing;
}

static void make_system_call(int count) {
    (void)count;
    getppid();
}

static void raise_signal(int count) {
    (void)count;
    raise(SIGUSR1);
}

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

__attribute__((noinline)) static void show(const char *name, void (*operation)(int)) {
    __asm__ volatile("" : "+r"(operation));
    operation(0);
    double start = now_ns(), elapsed = 0;
    long done = 0;
    for (; elapsed < SHORTEST_NS; elapsed = now_ns() - start, done += BATCH)
        for (int count = 0; count < BATCH; count++)
            operation(count);
    printf("%s\t%.2f\n", name, elapsed / (double)done);
}

int main(void) {
    for (int index = 0; index < 2; index++)
        if (!(vaults[index] = bailey_vault_create(1, 0)))
            err(1, "bailey_vault_create");
    signal(SIGUSR1, do_nothing);
    show("switch: open, store and close", use_one_vault);
    show("the same, two vaults in turn", use_vaults_in_turn);
    show("store a function pointer", store_callback);
    show("system call", make_system_call);
    show("signal", raise_signal);
}
