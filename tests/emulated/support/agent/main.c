/* The guest's first process: reads the names of jobs from the second serial port, and starts each at once. */
#define _GNU_SOURCE
#include "agent.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

void fail(const char *action, const char *subject) {
    dprintf(STDERR_FILENO, "emulator: cannot %s %s: %s\n", action, subject, strerror(errno));
    _exit(125);
}

static FILE *open_doorbell(void) {
    const char *path = "/dev/ttyS1";
    int port = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    struct termios settings;
    if (port < 0 || tcgetattr(port, &settings) != 0)
        fail("open", path);
    /* Nobody reads the other direction, so an echo would fill it. */
    settings.c_lflag &= ~(tcflag_t)ECHO;
    if (tcsetattr(port, TCSANOW, &settings) != 0)
        fail("set up", path);
    return fdopen(port, "r");
}

int main(void) {
    int jobs = set_up_machine();
    FILE *doorbell = open_doorbell();
    /* The kernel then reaps the jobs, and the orphans that they leave. */
    signal(SIGCHLD, SIG_IGN);
    if (fchdir(jobs) != 0 || close(creat("ready", 0644)) != 0)
        fail("write to", "the folder of jobs");

    char name[64];
    while (fgets(name, sizeof name, doorbell)) {
        name[strcspn(name, "\n")] = '\0';
        pid_t child = fork();
        if (child < 0)
            fail("start", name);
        if (child == 0) {
            signal(SIGCHLD, SIG_DFL);
            if (chdir(name) != 0)
                fail("enter", name);
            run_job();
            _exit(0);
        }
    }
    fail("read", "the serial port");
}
