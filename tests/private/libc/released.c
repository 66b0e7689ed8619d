// A function in BAILEY_RELEASE_TO gives libc's results for private data, and still checks its pointers.
// RUN: %alike -Wno-bailey-private-branch
// RUN: %bailey verify --allow-branches %t | grep 'BAILEY_RELEASE_TO(open)'
// RUN: %t.plain stray | grep MARKER
// RUN: not --crash %t stray 2>&1 | grep 'bailey: private: read would write private data to public memory in stray'
// RUN: %t.plain file | grep MARKER
// RUN: %t file | grep refused
// RUN: %t.plain over | grep MARKER
// RUN: %t over | grep refused
#include "Inputs/trusted.h"
#include "ordinary.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

BAILEY_RELEASE_TO(open, close, read, write, fstat, fcntl, unlink, opendir, readdir, closedir, mmap, munmap, gmtime_r,
                  pthread_create, pthread_join, pthread_mutex_lock, pthread_mutex_unlock);

enum { PAGE = 4096, BOTH = PROT_READ | PROT_WRITE };
static BAILEY_PRIVATE char name[9];
static BAILEY_PRIVATE size_t page = PAGE;

static void use_file(void) {
    REQUIRE(open(name, O_RDONLY) == -1 && errno == ENOENT);
    BAILEY_PRIVATE int mode = 0400;
    int file = open(name, O_RDWR | O_CREAT, mode);
    REQUIRE(write(file, name, sizeof name) == sizeof name);
    struct stat status;
    REQUIRE(fstat(file, &status) == 0 && status.st_size == sizeof name && (status.st_mode & 0777) == 0400);
    REQUIRE(fcntl(file, F_SETFL, fcntl(file, F_GETFL) | O_NONBLOCK) == 0 && (fcntl(file, F_GETFL) & O_NONBLOCK));
    struct flock lock = {.l_type = F_WRLCK};
    REQUIRE(fcntl(file, F_GETLK, &lock) == 0 && lock.l_type == F_UNLCK);
    show_text(mmap(NULL, page, PROT_READ, MAP_PRIVATE, file, 0));
    REQUIRE(close(file) == 0);

    char text[sizeof name];
    REQUIRE(read(open(name, O_RDONLY), text, sizeof text) == sizeof text);
    show_text(text);
    BAILEY_PRIVATE char here[] = ".";
    DIR *folder = opendir(here);
    int matches = 0;
    for (const struct dirent *entry = NULL; (entry = readdir(folder));)
        matches += strcmp(entry->d_name, name) == 0;
    REQUIRE(matches == 1 && closedir(folder) == 0 && unlink(name) == 0);
}

static void share_with_child(void) {
    char *shared = mmap(NULL, page, BOTH, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (fork() == 0) {
        memcpy(shared, name, sizeof name);
        _exit(0);
    }
    wait(NULL);
    show_text(shared);
    REQUIRE(munmap(shared, page) == 0);
}

static BAILEY_PRIVATE struct {
    pthread_mutex_t mutex;
    volatile int total;
} counter = {PTHREAD_MUTEX_INITIALIZER};

static void *count_up(void *argument) {
    for (int round = 0; round < 100000; round++) {
        REQUIRE(pthread_mutex_lock(&counter.mutex) == 0);
        counter.total++;
        REQUIRE(pthread_mutex_unlock(&counter.mutex) == 0);
    }
    return argument;
}

NOINLINE void stray(void) {
    static char shown[sizeof name];
    int ends[2];
    REQUIRE(pipe(ends) == 0 && write(ends[1], name, sizeof name) == sizeof name);
    read(ends[0], (BAILEY_PRIVATE char *)shown, sizeof shown);
    puts(shown);
}

// Neither portal lets a store to private memory reach a file.
static void map_file(int is_over_private_pages) {
    int file = fileno(tmpfile());
    REQUIRE(ftruncate(file, PAGE) == 0);
    char *pages = mmap(NULL, page, BOTH, MAP_SHARED | (is_over_private_pages ? MAP_ANONYMOUS : 0), file, 0);
    if (pages == MAP_FAILED ||
        (is_over_private_pages && mmap(disguise(pages), PAGE, BOTH, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED)) {
        puts("refused");
        return;
    }
    memcpy(pages, name, sizeof name);
    puts(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, 0));
}

int main(int count, char **arguments) {
    load_secret(name, sizeof name);
    if (count > 1 && strcmp(arguments[1], "stray") == 0) {
        stray();
    } else if (count > 1) {
        map_file(strcmp(arguments[1], "over") == 0);
    } else {
        use_file();
        share_with_child();
        time_t seconds = name[0] * 100000000L;
        struct tm parts;
        show_number(gmtime_r(&seconds, &parts)->tm_year);
        BAILEY_PRIVATE pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, count_up, NULL) == 0);
        count_up(NULL);
        REQUIRE(pthread_join(thread, NULL) == 0);
        show_number(counter.total);
    }
}
