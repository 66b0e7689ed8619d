/* Runs one command. Its streams are pipes, which small processes copy to and from the job's files. */
#define _GNU_SOURCE
#include "agent.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { INPUT_POLL_MICROSECONDS = 20000 };

/* Leads a process group of its own. */
static pid_t command;

static bool exists(const char *name) {
    return access(name, F_OK) == 0;
}

/* A file of NUL-terminated strings, as an array that ends with NULL. */
static char **read_strings(const char *name) {
    FILE *file = fopen(name, "re");
    if (!file)
        fail("read the job's", name);
    char **strings = NULL;
    for (size_t count = 0;; count++) {
        strings = reallocarray(strings, count + 1, sizeof *strings);
        if (!strings)
            fail("hold the job's", name);
        size_t capacity = 0;
        strings[count] = NULL;
        if (getdelim(&strings[count], &capacity, '\0', file) < 0) {
            strings[count] = NULL;
            fclose(file);
            return strings;
        }
    }
}

static unsigned long next_number(char ***strings) {
    return strtoul(*(*strings)++, NULL, 10);
}

static _Noreturn void become_command(void) {
    char **arguments = read_strings("arguments");
    char **environment = read_strings("environment");
    char **settings = read_strings("settings");
    const char *folder = *settings++;
    umask(next_number(&settings));
    uid_t user = next_number(&settings);
    gid_t group = next_number(&settings);
    while (*settings) {
        int resource = (int)next_number(&settings);
        struct rlimit limit;
        limit.rlim_cur = next_number(&settings);
        limit.rlim_max = next_number(&settings);
        if (setrlimit(resource, &limit) != 0)
            fail("set", "a resource limit");
    }
    /* Only a pipe's owner can open it again as /dev/stdout. */
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        if (fchown(stream, user, group) != 0)
            fail("hand over", "a pipe");
    if (setgroups(0, NULL) != 0 || setgid(group) != 0 || setuid(user) != 0)
        fail("become", "the host's user");
    if (chdir(folder) != 0)
        fail("enter", folder);
    environ = environment;
    execvp(arguments[0], arguments);
    int error = errno;
    dprintf(STDERR_FILENO, "emulator: cannot run %s: %s\n", arguments[0], strerror(error));
    _exit(error == ENOENT ? 127 : 126);
}

static void copy_to_end(int from, int to) {
    char buffer[1 << 16];
    for (ssize_t size; (size = read(from, buffer, sizeof buffer)) > 0;)
        for (ssize_t done = 0, written; done < size; done += written)
            if ((written = write(to, buffer + done, size - done)) < 0)
                fail("copy", "a stream");
}

static pid_t fork_or_fail(void) {
    pid_t child = fork();
    if (child < 0)
        fail("start", "a process");
    return child;
}

/* Returns the command's end of a new pipe. */
static int start_copier(const char *name, bool is_input, pid_t *copier) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        fail("make a pipe for", name);
    int ours = ends[is_input], theirs = ends[!is_input];
    if ((*copier = fork_or_fail()) != 0) {
        close(ours);
        return theirs;
    }
    /* Another copy of the command's ends would keep the pipes from ever closing. */
    dup2(ours, STDIN_FILENO);
    closefrom(STDERR_FILENO + 1);
    int file = open(name, is_input ? O_RDONLY : O_WRONLY);
    if (file < 0)
        fail("open", name);
    if (!is_input) {
        copy_to_end(STDIN_FILENO, file);
        _exit(0);
    }
    for (;; usleep(INPUT_POLL_MICROSECONDS)) {
        bool is_complete = exists("stdin-ended");
        copy_to_end(file, STDIN_FILENO);
        if (is_complete)
            _exit(0);
    }
}

/* The host withdraws a job by deleting it. The second group is this process and its copiers. */
static void end_if_withdrawn(int signal_number) {
    (void)signal_number;
    if (!exists("arguments")) {
        kill(-command, SIGKILL);
        kill(0, SIGKILL);
    }
    alarm(1);
}

void run_job(void) {
    setsid();
    pid_t input_copier, output_copier, error_copier = 0;
    int input = start_copier("stdin", true, &input_copier);
    int output = start_copier("stdout", false, &output_copier);
    int errors = exists("stderr") ? start_copier("stderr", false, &error_copier) : output;
    command = fork_or_fail();
    if (command == 0) {
        setpgid(0, 0);
        dup2(input, STDIN_FILENO);
        dup2(output, STDOUT_FILENO);
        dup2(errors, STDERR_FILENO);
        become_command();
    }
    closefrom(STDERR_FILENO + 1);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = end_if_withdrawn, .sa_flags = SA_RESTART}, NULL);
    alarm(1);

    int status;
    if (waitpid(command, &status, 0) < 0)
        fail("wait for", "the command");
    waitpid(output_copier, NULL, 0);
    if (error_copier)
        waitpid(error_copier, NULL, 0);
    kill(input_copier, SIGKILL);
    if (dprintf(open("status", O_WRONLY), "%d\n", status) < 0)
        fail("write", "the status");
}
