// Returns are still checked in a thread, a child, a new program, a handler and a callback, and after longjmp.
// DEFINE: %{in} = %every-build --problem 'return to a place other than its call' \
// DEFINE:   --skip=unoptimised --skip=bound --argument
// RUN: %{in} thread
// RUN: %{in} fork
// RUN: %{in} exec
// RUN: %{in} signal
// RUN: %{in} callback
// RUN: %{in} longjmp
#include "paths.h"
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

OPAQUE static void parse(void) {
    DIVERT_RETURN(leave_marker);
}

static void *in_thread(void *unused) {
    parse();
    return unused;
}

static void in_handler(int number) {
    parse();
}

static int in_callback(const void *one, const void *other) {
    parse();
    return 0;
}

int main(int count, char **arguments) {
    const char *setting = arguments[1];
    pthread_t thread;
    jmp_buf start;
    pid_t child;
    if (!strcmp(setting, "thread")) {
        pthread_create(&thread, NULL, in_thread, NULL);
        pthread_join(thread, NULL);
    } else if (!strcmp(setting, "fork") && (child = fork())) {
        return status_of(child);
    } else if (!strcmp(setting, "exec")) {
        execl(arguments[0], arguments[0], "again", (char *)NULL);
    } else if (!strcmp(setting, "signal")) {
        signal(SIGUSR1, in_handler);
        raise(SIGUSR1);
    } else if (!strcmp(setting, "callback")) {
        qsort(arguments, 2, sizeof *arguments, in_callback);
    } else if (!strcmp(setting, "longjmp") && !setjmp(start)) {
        longjmp(start, 1);
    } else {
        parse();
    }
    puts("returned");
}
