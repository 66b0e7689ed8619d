/* Options of sockets, and looking up addresses. */
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>

#include "abi/private_requests.h"
#include "private/entries.h"
#include "private/libc/serve.h"
#include "private/libc/start.h"

LIBC_VARIABLE(in6addr_any);
LIBC_VARIABLE(in6addr_loopback);

void start_sockets(void) {
    place_variable(&in6addr_any_variable, sizeof in6addr_any);
    *(struct in6_addr *)place_variable(&in6addr_loopback_variable, sizeof in6addr_loopback) = in6addr_loopback;
}

static void check_option(int level, int option) {
    if (!is_plain_socket_option(level, option))
        refuse("was given an option that only a BAILEY_TRUSTED function may use");
}

int serve_getsockopt(int descriptor, int level, int option, void *value, socklen_t *size) {
    check_option(level, option);
    return getsockopt(descriptor, level, option, value, size);
}

int serve_setsockopt(int descriptor, int level, int option, const void *value, socklen_t size) {
    check_option(level, option);
    return setsockopt(descriptor, level, option, value, size);
}

void serve_freeaddrinfo(struct addrinfo *list) {
    while (list) {
        struct addrinfo *next = readable(READ_ONCE(list->ai_next), sizeof *next);
        if (!heap_release(list))
            refuse("was given what getaddrinfo did not return");
        list = next;
    }
}

/* One block holds the entry, its address and its name. */
static struct addrinfo *copy_entry(const struct addrinfo *entry) {
    size_t name_bytes = entry->ai_canonname ? strlen(entry->ai_canonname) + 1 : 0;
    struct addrinfo *copy = lasting_block(sizeof *copy + entry->ai_addrlen + name_bytes);
    copy->ai_flags = entry->ai_flags;
    copy->ai_family = entry->ai_family;
    copy->ai_socktype = entry->ai_socktype;
    copy->ai_protocol = entry->ai_protocol;
    copy->ai_addrlen = entry->ai_addrlen;
    copy->ai_addr = memcpy(copy + 1, entry->ai_addr, entry->ai_addrlen);
    if (name_bytes)
        copy->ai_canonname = memcpy((char *)(copy + 1) + entry->ai_addrlen, entry->ai_canonname, name_bytes);
    return copy;
}

int serve_getaddrinfo(const char *host, const char *service, const struct addrinfo *hints, struct addrinfo **result) {
    struct addrinfo wanted = {0};
    if (hints)
        wanted = (struct addrinfo){.ai_flags = hints->ai_flags,
                                   .ai_family = hints->ai_family,
                                   .ai_socktype = hints->ai_socktype,
                                   .ai_protocol = hints->ai_protocol};
    struct addrinfo *found = NULL;
    int error = getaddrinfo(host, service, hints ? &wanted : NULL, &found);
    if (error)
        return error;
    for (const struct addrinfo *entry = found; entry; entry = entry->ai_next) {
        struct addrinfo *copy = copy_entry(entry);
        *result = copy;
        result = &copy->ai_next;
    }
    freeaddrinfo(found);
    return 0;
}

__attribute__((used)) static long name_address(const void *address, socklen_t size, char *host, socklen_t host_bytes,
                                               char *service, socklen_t service_bytes, more_arguments flags,
                                               uintptr_t caller) {
    current_thread()->visit = (struct visit){"getnameinfo", caller};
    struct sockaddr_storage copy = {0};
    size = smaller(size, sizeof copy);
    memcpy(&copy, readable(address, size), size);
    private_errno_out();
    int error = getnameinfo((struct sockaddr *)&copy, size, writable(host, 1), host_bytes, writable(service, 1),
                            service_bytes, (int)next_argument(&flags));
    private_errno_in();
    this_thread->visit.caller = 0;
    return error;
}

/* The seventh argument is in the buffer, whose address takes its place on the machine stack. That makes the
 * return address the eighth. */
ENTRY_ASSEMBLY(__bailey_public_getnameinfo,
               AS_TEXT((BAILEY_TAKES_INTEGERS(6) | BAILEY_TAKES_BUFFER | RETURNS_PUBLIC_WORD)),
               "push %r10\ncall name_address\npop %r10\nret")
