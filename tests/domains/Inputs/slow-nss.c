// A module of NSS that takes a tenth of a second to find nothing.
#include <netdb.h>
#include <nss.h>
#include <pwd.h>
#include <stdio.h>
#include <time.h>

static enum nss_status find_nothing(void) {
    struct timespec left = {.tv_nsec = 100000000};
    while (nanosleep(&left, &left)) {
    }
    puts("waited");
    return NSS_STATUS_NOTFOUND;
}

enum nss_status _nss_slow_gethostbyname2_r(const char *name, int family, struct hostent *host, char *text, size_t size,
                                           int *error, int *host_error) {
    *host_error = HOST_NOT_FOUND;
    return find_nothing();
}

enum nss_status _nss_slow_gethostbyaddr_r(const void *address, socklen_t length, int family, struct hostent *host,
                                          char *text, size_t size, int *error, int *host_error) {
    *host_error = HOST_NOT_FOUND;
    return find_nothing();
}

enum nss_status _nss_slow_getpwnam_r(const char *name, struct passwd *user, char *text, size_t size, int *error) {
    return find_nothing();
}
