/* Users, groups, hosts and services. As in libc, each lookup replaces the last result of its kind. */
#include <grp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <pwd.h>
#include <string.h>

#include "private/libc/serve.h"
#include "private/libc/start.h"

/* A public copy of the list, which replaces `*block`. */
static char **publish_list(void **block, char *const *items, size_t item_bytes) {
    char **list = public_list(items, item_bytes);
    heap_release(__atomic_exchange_n(block, (void *)list, __ATOMIC_ACQ_REL));
    return list;
}

static struct passwd *publish_user(const struct passwd *user) {
    static struct passwd *copy;
    if (!user)
        return NULL;
    copy = copy ?: lasting_block(sizeof *copy);
    *copy = (struct passwd){.pw_name = lasting_text(user->pw_name),
                            .pw_passwd = lasting_text(user->pw_passwd),
                            .pw_uid = user->pw_uid,
                            .pw_gid = user->pw_gid,
                            .pw_gecos = lasting_text(user->pw_gecos),
                            .pw_dir = lasting_text(user->pw_dir),
                            .pw_shell = lasting_text(user->pw_shell)};
    return copy;
}

struct passwd *serve_getpwuid(uid_t user) {
    return publish_user(getpwuid(user));
}

struct passwd *serve_getpwnam(const char *name) {
    return publish_user(getpwnam(name));
}

/* libc parses in the buffer that it is given, so it gets one of ours. */
static int look_up_user(const char *name, uid_t id, struct passwd *user, char *buffer, size_t size,
                        struct passwd **result) {
    FREED char *own = calloc(size ?: 1, 1);
    struct passwd copy;
    struct passwd *found = NULL;
    *result = NULL;
    if (!own)
        return ENOMEM;
    int error = name ? getpwnam_r(name, &copy, own, size, &found) : getpwuid_r(id, &copy, own, size, &found);
    if (!found)
        return error;
    char **texts[] = {&copy.pw_name, &copy.pw_passwd, &copy.pw_gecos, &copy.pw_dir, &copy.pw_shell};
    for (size_t index = 0; index < sizeof texts / sizeof *texts; index++) {
        size_t offset = (uintptr_t)*texts[index] - (uintptr_t)own;
        *texts[index] = offset < size ? buffer + offset : lasting_text(*texts[index]);
    }
    memcpy(buffer, own, size);
    *user = copy;
    *result = user;
    return 0;
}

int serve_getpwuid_r(uid_t id, struct passwd *user, char *buffer, size_t size, struct passwd **result) {
    return look_up_user(NULL, id, user, buffer, size, result);
}

int serve_getpwnam_r(const char *name, struct passwd *user, char *buffer, size_t size, struct passwd **result) {
    return look_up_user(name ?: "", 0, user, buffer, size, result);
}

static struct group *publish_group(const struct group *group) {
    static struct group *copy;
    static void *members;
    if (!group)
        return NULL;
    copy = copy ?: lasting_block(sizeof *copy);
    copy->gr_name = lasting_text(group->gr_name);
    copy->gr_passwd = lasting_text(group->gr_passwd);
    copy->gr_gid = group->gr_gid;
    copy->gr_mem = publish_list(&members, group->gr_mem, 0);
    return copy;
}

struct group *serve_getgrgid(gid_t group) {
    return publish_group(getgrgid(group));
}

struct group *serve_getgrnam(const char *name) {
    return publish_group(getgrnam(name));
}

static struct hostent *publish_host(const struct hostent *host) {
    static struct hostent *copy;
    static void *aliases, *addresses;
    if (!host)
        return NULL;
    copy = copy ?: lasting_block(sizeof *copy);
    copy->h_name = brief_text("gethostbyname", host->h_name);
    copy->h_aliases = publish_list(&aliases, host->h_aliases, 0);
    copy->h_addrtype = host->h_addrtype;
    copy->h_length = host->h_length;
    copy->h_addr_list = publish_list(&addresses, host->h_addr_list, host->h_length);
    return copy;
}

struct hostent *serve_gethostbyname(const char *name) {
    return publish_host(gethostbyname(name));
}

/* libc reads as much as the family needs, whatever the size says. */
struct hostent *serve_gethostbyaddr(const void *address, socklen_t size, int family) {
    struct in6_addr copy = {0};
    size = smaller(size, sizeof copy);
    return publish_host(gethostbyaddr(memcpy(&copy, address, size), size, family));
}

struct servent *serve_getservbyname(const char *name, const char *protocol) {
    static struct servent *copy;
    static void *aliases;
    const struct servent *service = getservbyname(name, protocol);
    if (!service)
        return NULL;
    copy = copy ?: lasting_block(sizeof *copy);
    copy->s_name = lasting_text(service->s_name);
    copy->s_aliases = publish_list(&aliases, service->s_aliases, 0);
    copy->s_port = service->s_port;
    copy->s_proto = lasting_text(service->s_proto);
    return copy;
}
