/* The resolver keeps state in libc, so the runtime asks it for a domain, and copies the answer to the domain's heap. A
 * static program would be linked with all of NSS for these. */
#ifndef BAILEY_STATIC

#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "domain/allocation.h"
#include "interpose/domains/in_domain.h"

/* Enough to load a module of NSS, and for its answers from DNS. */
#define STACK_FOR_RESOLVER ((size_t)128 << 10)

static char *copy_text(const char *text) {
    if (!text)
        return NULL;
    isolation_check((uintptr_t)text, 1, BAILEY_GUARD_READ, NULL);
    isolation_check((uintptr_t)text, strlen(text) + 1, BAILEY_GUARD_READ, NULL);
    return strdup(text);
}

static void free_copies(struct addrinfo *list) {
    while (list) {
        struct addrinfo entry;
        get_argument(&entry, list, sizeof entry);
        free(list);
        list = entry.ai_next;
    }
}

/* One block holds each entry, its address and its name. */
static struct addrinfo *copy_list(const struct addrinfo *entry) {
    struct addrinfo *list = NULL;
    for (struct addrinfo **end = &list; entry; entry = entry->ai_next) {
        size_t name_bytes = entry->ai_canonname ? strlen(entry->ai_canonname) + 1 : 0;
        struct addrinfo *copy = *end = malloc(sizeof *copy + entry->ai_addrlen + name_bytes);
        if (!copy) {
            free_copies(list);
            return NULL;
        }
        *copy = *entry;
        copy->ai_addr = memcpy(copy + 1, entry->ai_addr, entry->ai_addrlen);
        if (name_bytes)
            copy->ai_canonname = memcpy((char *)(copy + 1) + entry->ai_addrlen, entry->ai_canonname, name_bytes);
        copy->ai_next = NULL;
        end = &copy->ai_next;
    }
    return list;
}

static int find_addresses(const char *host, const char *service, const struct addrinfo *hints,
                          struct addrinfo **result);
static int find_names(const struct sockaddr *address, socklen_t size, char *host, socklen_t host_bytes, char *service,
                      socklen_t service_bytes, int flags);

FOR_ANY_DOMAIN(int, getaddrinfo, find_addresses(host, service, hints, result), (host, service, hints, result),
               const char *host, const char *service, const struct addrinfo *hints, struct addrinfo **result)
FOR_ANY_DOMAIN(int, getnameinfo, find_names(address, size, host, host_bytes, service, service_bytes, flags),
               (address, size, host, host_bytes, service, service_bytes, flags), const struct sockaddr *address,
               socklen_t size, char *host, socklen_t host_bytes, char *service, socklen_t service_bytes, int flags)

/* A copy can outlive its call, and be freed by the parent. */
RARE_INTERPOSER(has_domains(), void, freeaddrinfo, (list), struct addrinfo *list) {
    hidden_enter();
    if (is_in_domain() || (has_domains() && is_in_domain_zone((uintptr_t)list)))
        free_copies(list);
    else
        NEXT(freeaddrinfo)(list);
}
ADMIT_UNDER_GUARD(freeaddrinfo)

static int find_addresses(const char *host, const char *service, const struct addrinfo *hints,
                          struct addrinfo **result) {
    struct addrinfo wanted = {0}, *found = NULL;
    if (hints)
        get_argument(&wanted, hints, offsetof(struct addrinfo, ai_addrlen));
    char *own_host = copy_text(host), *own_service = copy_text(service);
    int error = EAI_MEMORY;
    if (!host == !own_host && !service == !own_service)
        error = OUTSIDE(STACK_FOR_RESOLVER, NEXT(getaddrinfo)(own_host, own_service, hints ? &wanted : NULL, &found));
    struct addrinfo *copy = NULL;
    if (!error) {
        copy = copy_list(found);
        OUTSIDE(STACK_FOR_LIBC, NEXT(freeaddrinfo)(found));
        error = copy ? 0 : EAI_MEMORY;
    }
    end_lookup();
    free(own_host);
    free(own_service);
    if (copy)
        put_result(result, &copy, WORD_BYTES);
    return error;
}

static int find_names(const struct sockaddr *address, socklen_t size, char *host, socklen_t host_bytes, char *service,
                      socklen_t service_bytes, int flags) {
    if (!address)
        return EAI_FAMILY;
    struct sockaddr_storage own_address = {0};
    char own_host[NI_MAXHOST] = "", own_service[NI_MAXHOST] = "";
    size = smaller(size, sizeof own_address - 1); /* the path of a local socket must end */
    get_argument(&own_address, address, size);
    int error = OUTSIDE(STACK_FOR_RESOLVER,
                        NEXT(getnameinfo)((struct sockaddr *)&own_address, size, host ? own_host : NULL,
                                          smaller(host_bytes, sizeof own_host), service ? own_service : NULL,
                                          smaller(service_bytes, sizeof own_service), flags));
    end_lookup();
    if (!error && host && host_bytes)
        put_text(host, own_host, host_bytes);
    if (!error && service && service_bytes)
        put_text(service, own_service, service_bytes);
    return error;
}

#endif
