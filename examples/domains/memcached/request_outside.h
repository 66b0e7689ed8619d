/* The server's side of a request: see request.h. It checks whatever the domain has left before it uses it. If the
 * handler faults, or a check fails, the connection is closed. */
#define FEWEST_SLOTS 8

enum verdict { AS_GUESSED, DIFFERENT, WITHOUT_MEMORY, REFUSED };

static bool make_room(size_t slots, size_t bytes) {
    bailey_domain_options options = {.size = sizeof options, .heap_limit = BAILEY_DOMAIN_MAX_HEAP};
    if (!request.domain && !(request.domain = bailey_domain_create(&options))) {
        perror("Can't create the domain for requests");
        exit(EX_OSERR);
    }
    size_t size = sizeof(struct stage) + slots * sizeof(struct slot);
    struct answer *answers = realloc(request.answers, slots * sizeof *answers);
    request.answers = answers ? answers : request.answers;
    bailey_domain_reset(request.domain);
    request.stage = bailey_domain_alloc(request.domain, size);
    request.bytes = bailey_domain_alloc(request.domain, bytes);
    bool has_room = answers && request.stage && request.bytes;
    request.slot_count = has_room ? slots : 0;
    request.byte_count = has_room ? bytes : 0;
    return has_room;
}

/* A request that takes a lock has only one key. */
static bool lock_key(const struct call *call) {
    uint32_t hv = hash(call->key, call->nkey);
    if (!request.has_lock)
        item_lock(request.hash = hv);
    request.has_lock = true;
    return hv == request.hash;
}

static item *make_item(struct call *call) {
    item *it = item_alloc(call->key, call->nkey, call->flags, call->exptime, call->size);
    const char *value = request.bytes + call->offset;
    if (!it)
        return NULL;
    ITEM_set_cas(it, call->cas);
    it->it_flags |= call->number & ITEM_KEY_BINARY;
    if (!(it->it_flags & ITEM_CHUNKED))
        return memcpy(ITEM_data(it), value, call->size), it;
    item_chunk *chunk = (item_chunk *)ITEM_schunk(it);
    for (size_t left = call->size; left; left -= chunk->used, value += chunk->used) {
        if (!(chunk = do_item_alloc_chunk(chunk, left)))
            return do_item_remove(it), NULL;
        memcpy(chunk->data, value, chunk->used = left < (size_t)chunk->size ? left : (size_t)chunk->size);
    }
    return it;
}

static enum verdict store(conn *c, struct call *call, struct answer *answer) {
    if (call->offset > request.byte_count || call->size > request.byte_count - call->offset ||
        (unsigned)call->option > NREAD_CAS)
        return REFUSED;
    if (!(answer->item = make_item(call)))
        return WITHOUT_MEMORY;
    if (!lock_key(call))
        return REFUSED;
    c->set_stale = call->other;
    answer->result = call->option ? do_store_item(answer->item, call->option, c, request.hash)
                                  : do_item_link(answer->item, request.hash);
    answer->cas = call->option ? c->cas : ITEM_get_cas(answer->item);
    c->set_stale = false;
    /* Only the oldest commands do not tell of the new item. */
    bool is_classic = request.handler == try_read_command_ascii && c->rcurr[strspn(c->rcurr, " ")] != 'm';
    return answer->result == STORED && is_classic ? AS_GUESSED : DIFFERENT;
}

static enum verdict fetch(conn *c, struct call *call, struct answer *answer) {
    bool overflow = false;
    if (!request.has_lock && !(call->option & LOCKS))
        answer->item = limited_get(call->key, call->nkey, c, call->exptime, call->option & TOUCHES,
                                   call->option & UPDATES, &overflow);
    else if (!lock_key(call))
        return REFUSED;
    else if ((answer->item = do_item_get(call->key, call->nkey, request.hash, c, DONT_UPDATE)) &&
             (overflow = answer->item->refcount > IT_REFCOUNT_LIMIT))
        do_item_remove(answer->item), answer->item = NULL;
    answer->result = overflow;
    return answer->item || overflow ? DIFFERENT : AS_GUESSED;
}

/* It acts on the item that the request has fetched or made last. */
static enum verdict change_item(conn *c, const struct call *call, struct answer *answer) {
    while (answer > request.answers && !answer->item)
        answer--;
    item *it = answer->item;
    if (!it || it->nkey != call->nkey || memcmp(ITEM_key(it), call->key, it->nkey) != 0 || !lock_key(call))
        return REFUSED;
    if (call->kind == BUMP)
        return do_item_bump(c, it, request.hash), AS_GUESSED;
    do_item_unlink(it, request.hash);
    STORAGE_delete(c->thread->storage, it);
    return AS_GUESSED;
}

static enum verdict make_call(conn *c, struct call *call, struct answer *answer) {
    *answer = (struct answer){.cas = call->cas};
    switch (call->nkey && call->nkey <= KEY_MAX_LENGTH ? (int)call->kind : -1) {
    case FETCH:
        return fetch(c, call, answer);
    case STORE:
        return store(c, call, answer);
    case ADD_DELTA:
        if (!lock_key(call))
            return REFUSED;
        answer->result = do_add_delta(c, call->key, call->nkey, call->option, call->number, answer->text, &answer->cas,
                                      request.hash, &answer->item);
        return answer->result == DELTA_ITEM_NOT_FOUND ? AS_GUESSED : DIFFERENT;
    case UNLINK:
    case BUMP:
        return change_item(c, call, answer);
    case LOG_STORE:
        LOGGER_LOG(c->thread->l, LOG_MUTATIONS, LOGGER_ITEM_STORE, NULL,
                   call->option == TOO_LARGE ? TOO_LARGE : NO_MEMORY, (unsigned)call->other % (NREAD_CAS + 1),
                   call->key, call->nkey, 0, 0, c->sfd);
        return AS_GUESSED;
    case COUNT_GET:
        return stats_prefix_record_get(call->key, call->nkey, call->option), AS_GUESSED;
    case COUNT_SET:
        return stats_prefix_record_set(call->key, call->nkey), AS_GUESSED;
    case COUNT_DELETE:
        return stats_prefix_record_delete(call->key, call->nkey), AS_GUESSED;
    default:
        return REFUSED;
    }
}

/* After a wrong guess, the later calls may not be the ones that the handler wants. The keys of one `get` always are. */
static enum verdict make_calls(conn *c, struct stage *stage) {
    enum verdict verdict = AS_GUESSED;
    while (request.answered < stage->calls && verdict <= DIFFERENT) {
        struct call *call = &stage->slots[request.answered].call;
        if (verdict == DIFFERENT && (call->kind != FETCH || request.has_lock))
            break;
        enum verdict next = make_call(c, call, &request.answers[request.answered]);
        request.answered += next != WITHOUT_MEMORY;
        verdict = next > verdict ? next : verdict;
    }
    request.has_no_memory |= verdict == WITHOUT_MEMORY;
    return verdict;
}

/* Only the run that makes the reply counts. */
static void take_statistics(struct stage *stage, struct thread_stats *to) {
    struct thread_stats *from = &stage->thread.stats;
#define X(name)                                                                                                        \
    if (from->name) {                                                                                                  \
        if (to)                                                                                                        \
            to->name += from->name;                                                                                    \
        from->name = 0;                                                                                                \
    }
    THREAD_STATS_FIELDS
    for (size_t i = 0; i < stage->calls; i++) {
        uint8_t lru = stage->slots[i].call.slab_class, slab = lru % MAX_NUMBER_OF_SLAB_CLASSES;
        X(lru_hits[lru]) X(slab_stats[slab].set_cmds) X(slab_stats[slab].touch_hits) X(slab_stats[slab].delete_hits)
    }
#undef X
}

/* The reply takes over the request's reference. */
static bool add_value(conn *c, item **held, size_t size) {
    item *it = *held;
    if (size > (size_t)it->nbytes)
        return false;
#ifdef EXTSTORE
    if (it->it_flags & ITEM_HDR) {
        request.has_no_memory = storage_get_item(c, it, c->resp) != 0;
        THR_STATS_LOCK(c);
        c->thread->stats.get_oom_extstore += request.has_no_memory;
        THR_STATS_UNLOCK(c);
        return !request.has_no_memory && !(*held = NULL);
    }
#endif
    if (it->it_flags & ITEM_CHUNKED)
        resp_add_chunked_iov(c->resp, it, size);
    else
        resp_add_iov(c->resp, ITEM_data(it), size);
    c->resp->item = it;
    *held = NULL;
    return true;
}

static bool add_reply(conn *c, const struct slot *slot) {
    const mc_resp *reply = &slot->reply;
    if (reply->iovcnt > MC_RESP_IOVCOUNT || slot->reply_item < -1 || slot->reply_item >= (int)request.answered)
        return false;
    c->resp->skip = reply->skip;
    for (const struct iovec *piece = reply->iov; piece < reply->iov + reply->iovcnt; piece++) {
        size_t offset = (const char *)piece->iov_base - reply->wbuf;
        item **held = slot->reply_item < 0 ? NULL : &request.answers[slot->reply_item].item;
        if (offset <= WRITE_BUFFER_SIZE && piece->iov_len <= WRITE_BUFFER_SIZE - offset)
            resp_add_iov(c->resp, memcpy(c->resp->wbuf + offset, piece->iov_base, piece->iov_len), piece->iov_len);
        else if (piece->iov_base || !held || !*held || c->resp->item || !add_value(c, held, piece->iov_len))
            return false;
    }
    return true;
}

static void apply_changes(const struct slot *slot, item *it) {
    if (slot->after.exptime != slot->before.exptime)
        it->exptime = slot->after.exptime;
    if (slot->after.flags != slot->before.flags)
        it->it_flags = (it->it_flags & ~HANDLERS_FLAGS) | (slot->after.flags & HANDLERS_FLAGS);
    if (slot->after.cas != slot->before.cas)
        ITEM_set_cas(it, get_cas_id());
}

/* As memcached does, when a `get` has no room for a reply or for a value from its disk. */
static bool reply_without_memory(conn *c) {
    conn_release_items(c);
    return resp_start(c) && (out_of_memory(c, "SERVER_ERROR out of memory writing get response"), true);
}

static bool finish(conn *c, struct stage *stage) {
    const conn *own = &stage->conn;
    bool is_known = own->state == conn_new_cmd || own->state == conn_mwrite || own->state == conn_swallow;
    if (!is_known || !stage->used || stage->used > (size_t)c->rbytes || own->sbytes < 0)
        return false;
    for (size_t i = 0; i < stage->calls; i++)
        if (request.answers[i].item)
            apply_changes(&stage->slots[i], request.answers[i].item);
    c->noreply = own->noreply;
    c->rcurr += stage->used;
    c->rbytes -= stage->used;
    c->sbytes = own->sbytes;
    c->close_after_write = own->close_after_write;
    c->close_reason = own->close_reason == NORMAL_CLOSE ? NORMAL_CLOSE : ERROR_CLOSE;
    c->last_cmd_time = current_time;
    request.has_no_memory = false;
    for (size_t i = 0; i < stage->replies; i++) {
        if (i && i == stage->withdrawn)
            conn_release_items(c);
        if (!resp_start(c))
            return i && reply_without_memory(c);
        if (!add_reply(c, &stage->slots[i]))
            return request.has_no_memory && !memcmp(c->resp->wbuf, "VALUE", 5) && reply_without_memory(c);
    }
    conn_set_state(c, own->state);
    return true;
}

/* Gives the outcome, or -1 if the connection must close. */
static int run_until_settled(conn *c) {
    for (;;) {
        request_place = REQUEST_INSIDE;
        int status = bailey_domain_call(request.domain, handle_inside, c, NULL);
        request_place = REQUEST_NONE;
        struct stage *stage = request.stage;
        if (status != BAILEY_OK || stage->calls > request.slot_count || stage->replies > request.slot_count)
            return -1;
        if (stage->outcome == NEEDS_SLOTS) {
            if (request.slot_count > (size_t)c->rbytes || !make_room(4 * request.slot_count, request.byte_count))
                return -1;
            continue;
        }
        enum verdict verdict = stage->outcome == HANDLED ? make_calls(c, stage) : AS_GUESSED;
        if (verdict == REFUSED)
            return -1;
        if (verdict == AS_GUESSED && stage->outcome == HANDLED) {
            THR_STATS_LOCK(c);
            take_statistics(stage, &c->thread->stats);
            THR_STATS_UNLOCK(c);
            return finish(c, stage) ? HANDLED : -1;
        }
        take_statistics(stage, NULL);
        if (verdict == AS_GUESSED)
            return stage->outcome;
    }
}

static int handle_outside(conn *c, int (*handler)(conn *)) {
    request_place = REQUEST_OUTSIDE;
    int result = handler(c);
    request_place = REQUEST_NONE;
    return result;
}

int request_in_domain(conn *c, int (*handler)(conn *)) {
    /* With no whole header or line yet, a handler only decides whether to wait. */
    if (handler == try_read_command_binary ? c->rbytes < (int)sizeof c->binary_header
                                           : !memchr(c->rcurr, '\n', c->rbytes))
        return handle_outside(c, handler);
    size_t bytes = c->rsize + 2 * HEADER_ROOM;
    request.handler = handler;
    request.answered = request.has_no_memory = request.has_lock = 0;
    int outcome = bytes <= request.byte_count || make_room(FEWEST_SLOTS, bytes) ? run_until_settled(c) : -1;
    if (request.has_lock)
        item_unlock(request.hash);
    for (size_t i = 0; i < request.answered; i++)
        if (request.answers[i].item)
            item_remove(request.answers[i].item);
    if (outcome == FOR_SERVER)
        return handle_outside(c, handler);
    /* A body waits in the read buffer until it is whole. */
    if (outcome == INCOMPLETE &&
        (c->rbytes < c->rsize || c->rbuf_malloced || (!IS_UDP(c->transport) && rbuf_switch_to_malloc(c))))
        return 0;
    if (outcome != HANDLED) {
        request.byte_count = 0;
        conn_set_state(c, conn_closing);
    }
    return 1;
}
