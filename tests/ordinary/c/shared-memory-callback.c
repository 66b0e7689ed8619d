// A callback in MAP_SHARED memory is written by one process and called by another, as in nginx's zones.
// RUN: %same-as-plain
#include "ordinary.h"
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

NOINLINE void share(struct job *zone) {
    REQUIRE(zone != MAP_FAILED);
    init_job(&zone[0], 0);
    for (int round = 1; round < 3; round++) {
        if (fork() == 0) {
            init_job(&zone[0], round);
            zone[1] = zone[0];
            _exit(0);
        }
        int status;
        REQUIRE(wait(&status) > 0 && status == 0);
        struct job own_copy = zone[1];
        printf("%d %d %d\n", run_job(&zone[0]), run_job(&zone[1]), run_job(&own_copy));
    }
}

int main(void) {
    share(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));

    int fd = memfd_create("zone", 0);
    REQUIRE(ftruncate(fd, 4096) == 0);
    share(mmap64(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));

    int id = shmget(IPC_PRIVATE, 4096, 0600);
    void *segment = shmat(id, NULL, 0);
    shmctl(id, IPC_RMID, NULL);
    share(segment);
    return 0;
}
