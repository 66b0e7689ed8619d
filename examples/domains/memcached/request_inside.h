/* The domain's side of a request: see request.h. The server trusts nothing in `stage`. */
#define HEADER_ROOM (sizeof(item) + sizeof(uint64_t) + KEY_MAX_LENGTH + 16)
#define HANDLERS_FLAGS (ITEM_TOKEN_SENT | ITEM_STALE)

struct call {
    enum store_call kind;
    int option, other;
    uint32_t exptime, flags;
    uint64_t number, cas;
    size_t offset, size; /* of a value, in `bytes` */
    uint8_t slab_class, nkey;
    char key[KEY_MAX_LENGTH];
};

/* One for each call of the store, and for each part of the reply. */
struct slot {
    struct call call;
    item *view; /* the handler's copy of the item's header, or NULL */
    struct changes {
        rel_time_t exptime;
        uint16_t flags;
        uint64_t cas;
    } before, after;
    int reply_item; /* the slot whose item the reply holds; or -1 for none, and less for a false one */
    _Alignas(item) char header[HEADER_ROOM];
    mc_resp reply;
};

struct stage {
    size_t calls, replies, withdrawn, used; /* the last two are of the replies, and of the request's bytes */
    enum { HANDLED, INCOMPLETE, FOR_SERVER, NEEDS_SLOTS } outcome;
    char *free_bytes;
    conn conn;
    LIBEVENT_THREAD thread;
    struct slot slots[];
};

struct answer {
    item *item; /* with a reference */
    int result;
    uint64_t cas;
    char text[INCR_MAX_STORAGE_LEN];
};

/* Only the server writes this. */
static __thread struct {
    bailey_domain *domain;
    struct stage *stage;
    char *bytes; /* in the domain's heap, for the request's copy and a new item */
    size_t slot_count, byte_count, answered;
    struct answer *answers;
    int (*handler)(conn *);
    bool has_no_memory, has_lock;
    uint32_t hash;
} request;
__thread enum request_place request_place;

/* A domain cannot write a FILE. */
int request_fprintf(FILE *stream, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    int size = request_place == REQUEST_INSIDE ? vsnprintf(text, sizeof text, format, arguments)
                                               : vfprintf(stream, format, arguments);
    va_end(arguments);
    return request_place == REQUEST_INSIDE ? write(STDERR_FILENO, text, strnlen(text, sizeof text)) : size;
}

bool is_admin_command(const char *name) {
    static const char *const names[] = {
        "stats",     "shutdown", "slabs",     "cache_memlimit", "flush_all",     "lru_crawler", "watch",
        "verbosity", "lru",      "misbehave", "extstore",       "refresh_certs", "debugtime"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (*name == *names[i] && strcmp(name, names[i]) == 0)
            return true;
    return false;
}

bool inside_leaves_to_server(bool is_for_server) {
    if (is_for_server && request_place == REQUEST_INSIDE)
        request.stage->outcome = FOR_SERVER;
    return is_for_server && request_place == REQUEST_INSIDE;
}

/* With none left, the last is used again, and the server makes more for the next run. */
static struct slot *next_slot(size_t *count) {
    if (*count == request.slot_count)
        request.stage->outcome = NEEDS_SLOTS;
    else
        ++*count;
    return &request.stage->slots[*count - 1];
}

static const struct answer *answer_to(const struct slot *slot) {
    size_t index = slot - request.stage->slots;
    return index < request.answered ? &request.answers[index] : NULL;
}

struct slot *inside_note(enum store_call kind, const char *key, size_t nkey, int option, int other) {
    struct slot *slot = next_slot(&request.stage->calls);
    slot->view = NULL;
    slot->call.kind = kind;
    slot->call.option = option;
    slot->call.other = other;
    memcpy(slot->call.key, key, slot->call.nkey = nkey);
    return slot;
}

static struct changes changes_in(const item *it) {
    return (struct changes){it->exptime, it->it_flags & HANDLERS_FLAGS, ITEM_get_cas(it)};
}

static item *watch_view(struct slot *slot, item *view) {
    slot->before = changes_in(view);
    slot->call.slab_class = view->slabs_clsid;
    return slot->view = view;
}

/* To a handler, every value is in one piece, and in memory. */
static item *view_of(struct slot *slot, const item *real) {
    item *view = memcpy(slot->header, real, ITEM_data(real) - (char *)real);
    view->it_flags &= ~(ITEM_CHUNKED | ITEM_HDR);
    return watch_view(slot, view);
}

item *inside_fetch(const char *key, size_t nkey, int options, uint32_t exptime, bool *overflow) {
    struct slot *slot = inside_note(FETCH, key, nkey, options, 0);
    const struct answer *answer = answer_to(slot);
    slot->call.exptime = exptime;
    *overflow = answer && answer->result;
    return answer && answer->item ? view_of(slot, answer->item) : NULL;
}

item *inside_item_alloc(char *key, size_t nkey, int flags, rel_time_t exptime, int nbytes) {
    if (request.has_no_memory || !item_size_ok(nkey, flags, nbytes))
        return NULL;
    item *it = memset(request.stage->free_bytes, 0, sizeof(item) + sizeof(uint64_t));
    it->it_flags = (settings.use_cas ? ITEM_CAS : 0) | (flags ? ITEM_CFLAGS : 0);
    it->nkey = nkey;
    it->nbytes = nbytes;
    it->exptime = exptime;
    it->slabs_clsid = slabs_clsid(ITEM_ntotal(it));
    memcpy(ITEM_key(it), key, nkey);
    memcpy(ITEM_suffix(it), &flags, flags ? sizeof flags : 0);
    return it;
}

enum store_item_type inside_store(item *it, int comm, conn *c) {
    struct slot *slot = inside_note(STORE, ITEM_key(it), it->nkey, comm, c->set_stale);
    const struct answer *answer = answer_to(slot);
    FLAGS_CONV(it, slot->call.flags);
    slot->call.exptime = it->exptime;
    slot->call.cas = ITEM_get_cas(it);
    slot->call.number = it->it_flags & ITEM_KEY_BINARY;
    slot->call.offset = ITEM_data(it) - request.bytes;
    slot->call.size = it->nbytes;
    if (answer && answer->result == STORED)
        ITEM_set_cas(it, (c->cas = answer->cas));
    watch_view(slot, it);
    return answer ? answer->result : STORED;
}

enum delta_result_type inside_add_delta(const char *key, size_t nkey, bool incr, int64_t delta, char *text,
                                        uint64_t *cas, item **it) {
    struct slot *slot = inside_note(ADD_DELTA, key, nkey, incr, 0);
    const struct answer *answer = answer_to(slot);
    slot->call.number = delta;
    slot->call.cas = cas ? *cas : 0;
    if (!answer || answer->result != OK)
        return answer ? answer->result : DELTA_ITEM_NOT_FOUND;
    memcpy(text, answer->text, sizeof answer->text);
    if (cas)
        *cas = answer->cas;
    if (it)
        *it = view_of(slot, answer->item);
    return OK;
}

bool inside_resp_start(conn *c) {
    c->resp = memset(&next_slot(&request.stage->replies)->reply, 0, offsetof(mc_resp, wbuf));
    return true;
}

void inside_release_items(conn *c) {
    request.stage->withdrawn = request.stage->replies;
}

/* A value stays where it is. A reply has at most one other piece from elsewhere, which goes to the end of its buffer.
 */
void inside_resp_add_iov(mc_resp *resp, const void *start, int size) {
    size_t calls = request.stage->calls;
    bool is_value = false;
    for (size_t i = calls > 3 ? calls - 3 : 0; i < calls; i++)
        is_value |= request.stage->slots[i].view && start == ITEM_data(request.stage->slots[i].view);
    if (!is_value && (size_t)((const char *)start - resp->wbuf) >= WRITE_BUFFER_SIZE)
        start = memcpy(resp->wbuf + WRITE_BUFFER_SIZE - size, start, size);
    resp_add_iov(resp, is_value ? NULL : start, size);
}

/* What the state conn_nread does, once the whole body has arrived. */
static void read_body(conn *own, const conn *c) {
    if (own->rlbytes > c->rbytes - (int)request.stage->used) {
        request.stage->outcome = INCOMPLETE;
        return;
    }
    memmove(own->ritem, c->rcurr + request.stage->used, own->rlbytes);
    request.stage->used += own->rlbytes;
    complete_nread(own);
}

static void sum_up(struct stage *stage) {
    for (struct slot *slot = stage->slots; slot < stage->slots + stage->calls; slot++)
        slot->after = slot->view ? changes_in(slot->view) : slot->before;
    for (size_t i = 0, found = 0; i < stage->replies; i++) {
        const item *held = stage->slots[i].reply.item;
        while (held && found < stage->calls && stage->slots[found].view != held)
            found++;
        stage->slots[i].reply_item = !held ? -1 : found < stage->calls ? (int)found : -2;
    }
}

static long handle_inside(void *argument) {
    const conn *c = argument;
    struct stage *stage = request.stage;
    const uint8_t *first = (const uint8_t *)c->rcurr;
    bool is_binary = request.handler == try_read_command_binary;
    size_t head = is_binary ? sizeof c->binary_header + (first[2] << 8) + first[3] + first[4]
                            : (size_t)((char *)memchr(first, '\n', c->rbytes) + 1 - c->rcurr);
    head = head < (size_t)c->rbytes ? head : (size_t)c->rbytes;
    conn *own = memset(&stage->conn, 0, sizeof *own);
    own->rbuf = own->rcurr = memcpy(request.bytes, first, head);
    own->rsize = own->rbytes = head;
    own->sfd = c->sfd;
    own->state = c->state;
    own->protocol = is_binary ? binary_prot : ascii_prot;
    own->authenticated = c->authenticated;
    own->thread = &stage->thread;
    own->thread->l = c->thread->l;
    stage->free_bytes = request.bytes + ((head + 16) & -16);
    stage->calls = stage->replies = stage->withdrawn = 0;
    stage->outcome = HANDLED;
    if (request.handler(own) == 0)
        stage->outcome = INCOMPLETE;
    stage->used = head - own->rbytes;
    if (own->state == conn_nread)
        read_body(own, c);
    sum_up(stage);
    return 0;
}
