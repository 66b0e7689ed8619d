// Streams, descriptors, folders, sockets and mappings.
// RUN: %alike
#include "ordinary.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <netdb.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PAGE = 4096 };

static void use_streams(void) {
    static char buffer[BUFSIZ];
    FILE *file = fopen("lines", "w+");
    REQUIRE(file && setvbuf(file, buffer, _IOFBF, sizeof buffer) == 0);
    fprintf(file, "short\n%0300d\nlast", 7);
    rewind(file);
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, file)) > 0;)
        printf("%zd %.5s\n", length, line);
    free(line);
    REQUIRE(feof(file) && freopen("lines", "r", file) == file);
    printf("%c", ungetc(getc_unlocked(file), file));
    REQUIRE(fclose(file) == 0);

    char text[32];
    file = fmemopen(NULL, 64, "w+");
    fputs("in memory", file);
    rewind(file);
    puts(fgets(text, sizeof text, file));
    fclose(file);

    file = open_memstream(&line, &capacity);
    for (int number = 0; number < 3000; number++)
        fprintf(file, "%d,", number);
    printf("%ld ", ftell(file));
    REQUIRE(fclose(file) == 0);
    printf("%zu %s\n", capacity, line + capacity - 10);
    free(line);

    file = popen("echo from a child", "r");
    fputs(fgets(text, sizeof text, file), stdout);
    REQUIRE(pclose(file) == 0 && fflush(NULL) == 0);
    REQUIRE(!fopen("absent", "r") && errno == ENOENT);
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static void use_folders(void) {
    REQUIRE(mkdir("inner", 0700) == 0 && close(open("inner/only", O_CREAT | O_WRONLY, 0600)) == 0);
    struct stat status;
    REQUIRE(stat("inner/only", &status) == 0);
    DIR *folder = opendir("inner");
    for (struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            printf("%s %o\n", entry->d_name, status.st_mode);
    REQUIRE(closedir(folder) == 0);
    struct dirent **entries;
    REQUIRE(mkdir("inner/first", 0700) == 0);
    for (int count = scandir("inner", &entries, is_visible, alphasort); count-- > 0; free(entries[count]))
        puts(entries[count]->d_name);
    free(entries);
    char *here = getcwd(NULL, 0);
    char *path = realpath("inner/../inner", NULL);
    REQUIRE(strcmp(dirname(path), here) == 0);
    char bare[] = "bare";
    puts(dirname(bare));
    free(here);
    free(path);
}

static void use_sockets(void) {
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    REQUIRE(writev(ends[0], (struct iovec[]){{"gath", 4}, {NULL, 0}, {"ered", 5}}, 3) == 9);
    int waiting = 0;
    REQUIRE(poll(&(struct pollfd){ends[1], POLLIN, 0}, 1, -1) == 1 && ioctl(ends[1], FIONREAD, &waiting) == 0);
    char text[16];
    struct msghdr message = {.msg_iov = &(struct iovec){text, sizeof text}, .msg_iovlen = 1};
    REQUIRE(recvmsg(ends[1], &message, 0) == waiting);
    puts(text);
    REQUIRE(fcntl(ends[1], F_SETFL, fcntl(ends[1], F_GETFL) | O_NONBLOCK) == 0);
    REQUIRE(read(ends[1], text, 1) == -1 && errno == EAGAIN);
    int type = 0;
    REQUIRE(getsockopt(ends[0], SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) == 0 && type == SOCK_STREAM);

    struct addrinfo *found;
    REQUIRE(getaddrinfo("127.0.0.1", "80", &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found) == 0);
    for (struct addrinfo *entry = found; entry; entry = entry->ai_next)
        printf("%d %d\n", entry->ai_socktype, ntohs(((struct sockaddr_in *)entry->ai_addr)->sin_port));
    freeaddrinfo(found);
    struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_port = htons(80), .sin6_addr = in6addr_loopback};
    char port[8];
    REQUIRE(getnameinfo((struct sockaddr *)&address, sizeof address, text, sizeof text, port, sizeof port,
                        NI_NUMERICHOST | NI_NUMERICSERV) == 0);
    const struct hostent *host = gethostbyname("127.0.0.1");
    printf("%s %s %s %d\n", text, port, host->h_name, host->h_addr_list[0][0]);
}

static void use_mappings(void) {
    int descriptor = open("lines", O_RDWR);
    REQUIRE(fcntl(descriptor, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0);
    char *file = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    file[0] = 'S';
    char first[6] = "";
    REQUIRE(msync(file, PAGE, MS_SYNC) == 0 && munmap(file, PAGE) == 0 && pread(descriptor, first, 5, 0) == 5);
    puts(first);

    char *pages = mmap(NULL, 4 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(pages, 4 * PAGE, PROT_READ | PROT_WRITE) == 0);
    strcpy(pages + (2 * PAGE), "moved");
    REQUIRE(munmap(pages + PAGE, PAGE) == 0);
    REQUIRE(mmap(pages, PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0) == pages && pages[0] == 'S');
    char *larger = mremap(pages + (2 * PAGE), 2 * PAGE, 1000 * PAGE, MREMAP_MAYMOVE);
    larger[(1000 * PAGE) - 1] = 1;
    puts(larger);
    puts(mremap(larger, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, pages));
    REQUIRE(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, -1, 0) == MAP_FAILED && errno == EBADF);

    // Far more than a region holds, unless each is given back.
    for (int round = 0; round < 100; round++) {
        void *huge = mmap(NULL, 1 << 28, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        REQUIRE(huge != MAP_FAILED && munmap(huge, 1 << 28) == 0);
    }
}

int main(void) {
    use_streams();
    use_folders();
    use_sockets();
    use_mappings();
    return 0;
}
