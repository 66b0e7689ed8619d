/* Runs nginx's parsers of request lines, URIs, headers and chunked bodies in a domain. domain.patch includes this in
 * ngx_http_request.c.
 *
 * They read the client's bytes where they are. In place of the request, which is full of pointers and callbacks, they
 * get a stand-in in the domain's heap with only their own state. What they leave there is checked before it is used.
 * If they fault or fail the check, the connection is closed. */
#include <bailey/domain.h>
#include <stdbool.h>

#define COPY_FIELDS(to, from, first, end) ngx_memcpy(&(to)->first, &(from)->first, (end) - OFFSET(first))
#define OFFSET(field) offsetof(ngx_http_request_t, field)

static bailey_domain *parser_domain;
static struct {
    ngx_buf_t buffer;
    ngx_http_chunked_t chunked;
    ngx_http_request_t request;
} *stand_in;

/* A parser cannot write to the log. */
static ngx_log_t silent_log;
static ngx_connection_t silent_connection = {.log = &silent_log};

/* Called at a worker's first connection, and again whenever the heap has been emptied. */
static void start_parser(void) {
    bailey_domain_options options = {.size = sizeof options, .heap_limit = 256 << 10};
    if (!parser_domain)
        parser_domain = bailey_domain_create(&options);
    if (!parser_domain || !(stand_in = bailey_domain_alloc(parser_domain, sizeof *stand_in))) {
        ngx_log_error(NGX_LOG_EMERG, ngx_cycle->log, ngx_errno, "cannot set up the parser's domain");
        exit(2); /* The master does not restart a worker that ends so. */
    }
    ngx_memzero(stand_in, sizeof *stand_in);
    stand_in->request.connection = &silent_connection;
}

/* The caller goes on as for a bad request, but a connection that is marked as broken is closed with no reply. */
static ngx_int_t parser_failed(ngx_http_request_t *r, ngx_int_t status) {
    ngx_log_error(NGX_LOG_INFO, r->connection->log, 0, "the parser failed");
    r->connection->error = 1;
    bailey_domain_reset(parser_domain);
    start_parser();
    return status;
}

static bool in_order(const u_char *low, const u_char *start, const u_char *end, const u_char *high) {
    return low <= start && start <= end && end <= high;
}

static bool null_or_within(const u_char *low, const u_char *pointer, const u_char *high) {
    return !pointer || in_order(low, pointer, pointer, high);
}

static bool lies_within(const u_char *low, ngx_str_t text, const u_char *high) {
    return null_or_within(low, text.data, high) && text.len <= (size_t)(text.data ? high - text.data : 0);
}

/* A parser may only move forwards through the buffer, and may only ask for more once it has used it all. */
static bool scan(long (*parser)(void *), ngx_uint_t option, const ngx_buf_t *b, long *status) {
    stand_in->buffer.pos = b->pos;
    stand_in->buffer.last = b->last;
    return bailey_domain_call(parser_domain, parser, &option, status) == BAILEY_OK &&
           in_order(*status == NGX_AGAIN ? b->last : b->pos, stand_in->buffer.pos, b->last, b->last);
}

static long parse_request_line(void *unused) {
    return ngx_http_parse_request_line(&stand_in->request, &stand_in->buffer);
}

static void copy_request_line(ngx_http_request_t *to, const ngx_http_request_t *from) {
    COPY_FIELDS(to, from, uri_start, sizeof *to);
    to->state = from->state;
    to->method = from->method;
    to->http_version = from->http_version;
    to->http_protocol.data = from->http_protocol.data;
    to->complex_uri = from->complex_uri;
    to->quoted_uri = from->quoted_uri;
    to->plus_in_uri = from->plus_in_uri;
    to->empty_path_in_uri = from->empty_path_in_uri;
}

static bool request_line_is_sound(const ngx_http_request_t *s, const ngx_buf_t *b, long status) {
    const u_char *start = s->request_start, *end = stand_in->buffer.pos - 1;
    bool is_known_error = status >= NGX_HTTP_PARSE_INVALID_METHOD && status <= NGX_HTTP_PARSE_INVALID_09_METHOD;
    if (status != NGX_OK)
        return (status == NGX_AGAIN || is_known_error) && in_order(b->start, start, start, b->last);
    return in_order(b->start, start, s->request_end, end) && in_order(start, s->method_end, s->uri_start, end) &&
           in_order(start, s->uri_start, s->uri_end, end) &&
           null_or_within(s->uri_start + 1, s->args_start, s->uri_end) &&
           null_or_within(s->uri_start, s->uri_ext, s->args_start ? s->args_start - 1 : s->uri_end) &&
           null_or_within(start, s->http_protocol.data, s->request_end) &&
           (!s->schema_end || in_order(start, s->schema_start, s->schema_end, end)) &&
           (!s->host_end || in_order(start, s->host_start, s->host_end, end));
}

static ngx_int_t parse_request_line_in_domain(ngx_http_request_t *r, ngx_buf_t *b) {
    long status;
    copy_request_line(&stand_in->request, r);
    if (!scan(parse_request_line, 0, b, &status) || !request_line_is_sound(&stand_in->request, b, status))
        return parser_failed(r, NGX_HTTP_PARSE_INVALID_REQUEST);
    copy_request_line(r, &stand_in->request);
    b->pos = stand_in->buffer.pos;
    return status;
}

static long parse_header_line(void *allow_underscores) {
    return ngx_http_parse_header_line(&stand_in->request, &stand_in->buffer, *(ngx_uint_t *)allow_underscores);
}

static void copy_header_line(ngx_http_request_t *to, const ngx_http_request_t *from) {
    COPY_FIELDS(to, from, state, OFFSET(uri_start));
    to->invalid_header = from->invalid_header;
}

static bool header_line_is_sound(const ngx_http_request_t *s, const ngx_buf_t *b, long status) {
    const u_char *start = s->header_name_start, *end = stand_in->buffer.pos - 1;
    if (status == NGX_OK)
        return in_order(b->start, start, s->header_name_end, s->header_start) &&
               in_order(start, s->header_start, s->header_end, end) && stand_in->buffer.pos > b->pos &&
               s->lowcase_index < NGX_HTTP_LC_HEADER_LEN;
    if (status == NGX_AGAIN || status == NGX_HTTP_PARSE_HEADER_DONE)
        return in_order(b->start, start, start, stand_in->buffer.pos);
    return in_order(b->start, start, s->header_end, b->last - 1);
}

static ngx_int_t parse_header_line_in_domain(ngx_http_request_t *r, ngx_buf_t *b, ngx_uint_t allow_underscores) {
    long status;
    copy_header_line(&stand_in->request, r);
    if (!scan(parse_header_line, allow_underscores, b, &status) ||
        !header_line_is_sound(&stand_in->request, b, status)) {
        r->header_name_start = r->header_end = b->start; /* The caller logs what lies between them. */
        return parser_failed(r, NGX_HTTP_PARSE_INVALID_HEADER);
    }
    copy_header_line(r, &stand_in->request);
    b->pos = stand_in->buffer.pos;
    return status;
}

static long parse_complex_uri(void *merge_slashes) {
    return ngx_http_parse_complex_uri(&stand_in->request, *(ngx_uint_t *)merge_slashes);
}

/* Under guard the decoded URI's buffer is lent, so that a write one byte outside it is a fault. On keys a loan of part
 * of a page is slow, so there it is decoded in the domain's heap, and copied. */
static ngx_int_t parse_complex_uri_in_domain(ngx_http_request_t *r, ngx_uint_t merge_slashes) {
    ngx_http_request_t *s = &stand_in->request;
    bailey_range loan = {r->uri.data, r->uri.len};
    size_t loans = ngx_strcmp(bailey_domain_mechanism(parser_domain), "guard") == 0;
    u_char *decoded = loans ? r->uri.data : bailey_domain_alloc(parser_domain, r->uri.len);
    long status;

    copy_request_line(s, r);
    s->uri = (ngx_str_t){r->uri.len, decoded};
    s->args = s->exten = (ngx_str_t)ngx_null_string;
    if (!decoded || bailey_domain_call_lending(parser_domain, parse_complex_uri, &merge_slashes, &status, &loan,
                                               loans) != BAILEY_OK)
        return parser_failed(r, NGX_ERROR);
    if (s->uri.len > r->uri.len || !null_or_within(r->uri_start, s->args_start, r->uri_end) ||
        !lies_within(r->uri_start, s->args, r->uri_end) || !lies_within(decoded, s->exten, decoded + s->uri.len))
        return parser_failed(r, NGX_ERROR);
    r->uri.len = s->uri.len;
    r->uri_ext = NULL;
    r->args_start = s->args_start;
    r->plus_in_uri = s->plus_in_uri;
    r->args = s->args;
    r->exten = (ngx_str_t){s->exten.len, s->exten.data ? r->uri.data + (s->exten.data - decoded) : NULL};
    if (!loans) {
        ngx_memcpy(r->uri.data, decoded, r->uri.len);
        bailey_domain_free(parser_domain, decoded);
    }
    return status;
}

static long parse_chunked(void *unused) {
    return ngx_http_parse_chunked(&stand_in->request, &stand_in->buffer, &stand_in->chunked);
}

ngx_int_t parse_chunked_in_domain(ngx_http_request_t *r, ngx_buf_t *b, ngx_http_chunked_t *chunked) {
    long status;
    ngx_http_chunked_t *s = &stand_in->chunked;
    *s = *chunked;
    /* The caller loops for as long as it is told of chunks, so each must have a byte in the buffer. */
    if (!scan(parse_chunked, 0, b, &status) || s->size < 0 || s->length < 0 ||
        (status == NGX_OK && (s->size == 0 || stand_in->buffer.pos == b->last)))
        return parser_failed(r, NGX_ERROR);
    *chunked = *s;
    b->pos = stand_in->buffer.pos;
    return status;
}
