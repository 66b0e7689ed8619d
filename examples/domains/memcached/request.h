/* What memcached's handlers of requests call while they run in a domain. request_inside.h and request_outside.h have
 * the two sides, and domain.patch includes all three.
 *
 * A handler runs on a stand-in for its connection. It cannot touch the store: each call of the store is noted, and
 * given a guess for an answer. Only if the handler then returns does the server make the calls. If an answer differs
 * from the guess, the handler runs again, and is given the true answers. */
#include <bailey/domain.h>
#include <stdio.h>

enum request_place { REQUEST_NONE, REQUEST_INSIDE, REQUEST_OUTSIDE };
extern __thread enum request_place request_place;

enum store_call { FETCH, STORE, ADD_DELTA, UNLINK, BUMP, LOG_STORE, COUNT_GET, COUNT_SET, COUNT_DELETE };
enum fetch_option { UPDATES = 1, TOUCHES = 2, LOCKS = 4 };

int request_in_domain(conn *c, int (*handler)(conn *));
bool inside_leaves_to_server(bool is_for_server);
bool is_admin_command(const char *name);
int request_fprintf(FILE *stream, const char *format, ...);
item *inside_fetch(const char *key, size_t nkey, int options, uint32_t exptime, bool *overflow);
item *inside_item_alloc(char *key, size_t nkey, int flags, rel_time_t exptime, int nbytes);
enum store_item_type inside_store(item *it, int comm, conn *c);
enum delta_result_type inside_add_delta(const char *key, size_t nkey, bool incr, int64_t delta, char *text,
                                        uint64_t *cas, item **it);
struct slot *inside_note(enum store_call kind, const char *key, size_t nkey, int option, int other);
bool inside_resp_start(conn *c);
void inside_resp_add_iov(mc_resp *resp, const void *start, int size);
void inside_release_items(conn *c);

#define fprintf request_fprintf

#ifdef REQUEST_HANDLERS
#define EITHER(inside, outside) (request_place == REQUEST_INSIDE ? inside : outside)
#define NOT_INSIDE(call) EITHER((void)0, (void)(call))
#define NOTE_ITEM(kind, it) inside_note(kind, ITEM_key(it), (it)->nkey, 0, 0)

/* These are called only by handlers that run inside. The server holds the item's lock until the request ends. */
#define limited_get(key, nkey, c, exptime, touch, update, overflow)                                                    \
    inside_fetch(key, nkey, (touch) ? TOUCHES : (update) ? UPDATES : 0, exptime, overflow)
#define limited_get_locked(key, nkey, c, update, hv, overflow) ((void)(hv), inside_fetch(key, nkey, LOCKS, 0, overflow))
#define item_get_locked(key, nkey, c, update, hv) limited_get_locked(key, nkey, c, update, hv, &(bool){0})
#define item_get(key, nkey, c, update) limited_get(key, nkey, c, 0, false, update, &(bool){0})
#define item_touch(key, nkey, exptime, c) limited_get(key, nkey, c, exptime, true, true, &(bool){0})
#define store_item inside_store
#define do_store_item(it, comm, c, hv) inside_store(it, comm, c)
#define do_item_link(it, hv) inside_store(it, 0, c)
#define add_delta(c, key, nkey, incr, delta, text, cas) inside_add_delta(key, nkey, incr, delta, text, cas, NULL)
#define do_add_delta(c, key, nkey, incr, delta, text, cas, hv, it)                                                     \
    inside_add_delta(key, nkey, incr, delta, text, cas, it)
#define item_unlink(it) NOTE_ITEM(UNLINK, it)
#define do_item_unlink(it, hv) NOTE_ITEM(UNLINK, it)
#define do_item_bump(c, it, hv) NOTE_ITEM(BUMP, it)
#define item_lock(hv) (void)(hv)
#define item_unlock(hv) (void)0
#define conn_release_items inside_release_items
#define logger_log(logger, event, entry, status, comm, key, nkey, ...) inside_note(LOG_STORE, key, nkey, status, comm)
#define stats_prefix_record_get(key, nkey, is_hit) inside_note(COUNT_GET, key, nkey, is_hit, 0)
#define stats_prefix_record_set(key, nkey) inside_note(COUNT_SET, key, nkey, 0, 0)
#define stats_prefix_record_delete(key, nkey) inside_note(COUNT_DELETE, key, nkey, 0, 0)
#define fwrite(bytes, one, size, stream) fprintf(stream, "%.*s", (int)(size), bytes)
#define fputc(character, stream) fprintf(stream, "%c", character)
#undef STORAGE_delete
#define STORAGE_delete(storage, it) (void)0

#define item_alloc(...) EITHER(inside_item_alloc(__VA_ARGS__), item_alloc(__VA_ARGS__))
#define get_cas_id() EITHER(UINT64_MAX, get_cas_id())
#define resp_start(c) EITHER(inside_resp_start(c), resp_start(c))
#define resp_add_iov(...) EITHER(inside_resp_add_iov(__VA_ARGS__), resp_add_iov(__VA_ARGS__))
#define item_remove(it) NOT_INSIDE(item_remove(it))
#define do_item_remove(it) NOT_INSIDE(do_item_remove(it))
#define pthread_mutex_lock(mutex) NOT_INSIDE(pthread_mutex_lock(mutex))
#define pthread_mutex_unlock(mutex) NOT_INSIDE(pthread_mutex_unlock(mutex))
#endif
