// Copies of the program form a shell pipeline, whose first stage ends by SIGPIPE when head has had enough.
// RUN: %same-as-plain
#include "ordinary.h"

static int produce(void) {
    for (int n = 1;; n = n % 100 + 1)
        printf("%d\n", n);
}

static int filter(int n) {
    struct job job;
    init_job(&job, n);
    while (scanf("%d", &job.input) == 1)
        printf("%d\n", run_job(&job));
    return 0;
}

int main(int argc, char **argv) {
    if (argc > 1)
        return strcmp(argv[1], "produce") == 0 ? produce() : filter(atoi(argv[1]));
    FILE *pipeline = popen("{ ./program produce; echo $? >&2; } | ./program 0 | head -5 | ./program 1", "r");
    char line[32];
    while (fgets(line, sizeof line, pipeline))
        fputs(line, stdout);
    return pclose(pipeline);
}
