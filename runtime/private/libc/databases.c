/* Users, groups, hosts and services. As in libc, each lookup replaces the last result of its kind. */
#include <grp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <pwd.h>
#include <string.h>

#include "private/entries.h"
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

/* libc parses in the buffer that it is given, so the functions that end in _r give it one of ours, and copy that.
 * This is where a text that libc found ends up. */
static char *moved(char *text, const char *own, char *buffer, size_t size) {
    size_t offset = (uintptr_t)text - (uintptr_t)own;
    return offset < size ? buffer + offset : lasting_text(text);
}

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
    for (size_t index = 0; index < sizeof texts / sizeof *texts; index++)
        *texts[index] = moved(*texts[index], own, buffer, size);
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

static char **moved_list(char **list, const char *own, char *buffer, size_t size) {
    for (char **item = list; item && *item; item++)
        *item = moved(*item, own, buffer, size);
    return (char **)moved((char *)list, own, buffer, size);
}

struct host_question {
    const char *name; /* or NULL, to ask by address */
    struct in6_addr address;
    socklen_t address_bytes;
    int family;
};

static int look_up_host(const struct host_question *question, struct hostent *host, char *buffer, size_t size,
                        struct hostent **result, int *host_error) {
    FREED char *block = calloc(size + sizeof(max_align_t), 1);
    *result = NULL;
    if (!block) {
        *host_error = NETDB_INTERNAL;
        return errno;
    }
    /* libc aligns its lists within the buffer. */
    char *own = block + ((uintptr_t)buffer % _Alignof(max_align_t));
    struct hostent copy = {0};
    struct hostent *found = NULL;
    int own_error = *host_error;
    int error = question->name ? gethostbyname_r(question->name, &copy, own, size, &found, &own_error)
                               : gethostbyaddr_r(&question->address, question->address_bytes, question->family, &copy,
                                                 own, size, &found, &own_error);
    *host_error = own_error;
    if (!found)
        return error;
    copy.h_name = moved(copy.h_name, own, buffer, size);
    copy.h_aliases = moved_list(copy.h_aliases, own, buffer, size);
    copy.h_addr_list = moved_list(copy.h_addr_list, own, buffer, size);
    memcpy(buffer, own, size);
    *host = copy;
    *result = host;
    return 0;
}

int serve_gethostbyname_r(const char *name, struct hostent *host, char *buffer, size_t size, struct hostent **result,
                          int *host_error) {
    return look_up_host(&(struct host_question){.name = name ?: ""}, host, buffer, size, result, host_error);
}

__attribute__((used)) static long look_up_address(const void *address, socklen_t address_bytes, int family,
                                                  struct hostent *host, char *buffer, size_t size, more_arguments more,
                                                  uintptr_t caller) {
    current_thread()->visit = (struct visit){"gethostbyaddr_r", caller};
    struct host_question question = {.address_bytes = smaller(address_bytes, sizeof question.address),
                                     .family = family};
    memcpy(&question.address, readable(address, question.address_bytes), question.address_bytes);
    struct hostent **result = (struct hostent **)writable((void *)next_argument(&more), sizeof(void *));
    int *host_error = writable((void *)next_argument(&more), sizeof *host_error);
    private_errno_out();
    int error = look_up_host(&question, writable(host, sizeof *host), writable(buffer, size), size, result, host_error);
    private_errno_in();
    this_thread->visit.caller = 0;
    return error;
}

/* The last two arguments are in the buffer, whose address becomes the seventh, and the return address the eighth. */
ENTRY_ASSEMBLY(__bailey_public_gethostbyaddr_r,
               AS_TEXT((BAILEY_TAKES_INTEGERS(6) | BAILEY_TAKES_BUFFER | RETURNS_PUBLIC_WORD)),
               "push %r10\ncall look_up_address\npop %r10\nret")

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
