/* Domains: risky code runs with its own stack and heap, and cannot write the rest of the program. A fault discards the
 * domain, and the caller carries on. See docs/reference/domains.md. */
#ifndef BAILEY_DOMAIN_H
#define BAILEY_DOMAIN_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bailey_domain bailey_domain;

typedef struct {
    void *start;
    size_t size;
} bailey_range;

#define BAILEY_OK 0
#define BAILEY_ROLLED_BACK 1

/* Emptied after every call, and not only after a fault. */
#define BAILEY_DOMAIN_TRANSIENT 0x1u
/* Only a heap, which other domains may be granted. It cannot be called. */
#define BAILEY_DOMAIN_DATA 0x2u
/* Not even its parent can read or write it. Needs protection keys. */
#define BAILEY_DOMAIN_SEALED 0x4u
/* A fault in it rolls back its parent domain too. */
#define BAILEY_DOMAIN_ESCALATE 0x8u
/* Changes nothing: a domain's memory is always zeroed when it is emptied. */
#define BAILEY_DOMAIN_SCRUB 0x10u

#define BAILEY_DOMAIN_MAX_STACK ((size_t)64 << 20)
#define BAILEY_DOMAIN_MAX_HEAP ((size_t)2 << 30)
#define BAILEY_DOMAIN_MAX_LOANS 64
#define BAILEY_DOMAIN_MAX_LENT ((size_t)64 << 20)

/* Set `size` to sizeof(bailey_domain_options). A zero in any other member asks for the default. */
typedef struct {
    size_t size;
    unsigned flags;
    size_t stack_size;            /* 256 KiB */
    size_t heap_limit;            /* 64 MiB; beyond it, malloc fails */
    unsigned long rollback_limit; /* none; the rollback after this many ends the process */
    unsigned long deadline_us;    /* none; a call that has run for this many microseconds is rolled back */
} bailey_domain_options;

/* A child of the calling domain, or of the program itself. NULL options give a persistent domain with the defaults.
 * Returns NULL and sets errno on failure. */
bailey_domain *bailey_domain_create(const bailey_domain_options *options);
/* Destroys its children too. If it fails, it sets errno and changes nothing. */
void bailey_domain_destroy(bailey_domain *domain);

/* The functions that return int give BAILEY_OK or a negative errno. Only a domain's parent may use its handle. */

/* Runs function(argument) in the domain, and stores what it returns in *result, unless that is NULL.
 * After BAILEY_ROLLED_BACK the domain is empty and usable, and *result is unchanged. */
int bailey_domain_call(bailey_domain *domain, long (*function)(void *), void *argument, long *result);
/* The same, with ranges that the domain may write during this call. A rollback restores them. */
int bailey_domain_call_lending(bailey_domain *domain, long (*function)(void *), void *argument, long *result,
                               const bailey_range *loans, size_t count);
/* The same, where the function gets a copy of the argument in the domain's heap, which lasts for the call. */
int bailey_domain_call_copying(bailey_domain *domain, long (*function)(void *), const void *argument, size_t size,
                               long *result);

/* The address of SYMBOL in the domain's own instance of LIBRARY, which is loaded at first use and named as for dlopen.
 * The instance's variables belong to the domain, and a rollback resets them. The address lasts as long as the domain.
 * NULL and errno on failure. */
void *bailey_domain_symbol(bailey_domain *domain, const char *library, const char *symbol);
/* How many bytes may be read from an address that the domain has given: the rest of its block in the domain's heap, or
 * of its segment in one of the domain's libraries. 0 for any other address. */
size_t bailey_domain_extent(const bailey_domain *domain, const void *address);

/* Memory in the domain's heap, which free and realloc also accept. NULL and errno on failure. */
void *bailey_domain_alloc(bailey_domain *domain, size_t size);
int bailey_domain_free(bailey_domain *domain, void *block);
/* Discards all that the domain holds, as a rollback would. */
int bailey_domain_reset(bailey_domain *domain);
/* Destroys the domain but keeps its blocks, which now belong to the caller, until it frees them. */
int bailey_domain_merge(bailey_domain *domain);

#define BAILEY_DOMAIN_READ 0x1u
#define BAILEY_DOMAIN_WRITE 0x2u /* includes reading */
/* Sets what a domain may do with a data domain; 0 takes it all back. The caller must have those rights itself. */
int bailey_domain_grant(bailey_domain *domain, bailey_domain *data, unsigned rights);

/* Under guard, lets every domain call a function that was not built with -fbailey-guard. Its writes are unchecked.
 * The name must be one that dlsym can find. Neither works inside a domain. */
int bailey_domain_allow(const char *function_name);
int bailey_domain_allow_address(void (*function)(void));

typedef enum {
    BAILEY_FAULT_NONE,
    BAILEY_FAULT_ACCESS,    /* a write outside the domain, or a read of what it was not granted */
    BAILEY_FAULT_SIGNAL,    /* SIGSEGV, SIGBUS, SIGFPE or SIGILL */
    BAILEY_FAULT_STACK,     /* its stack ran out */
    BAILEY_FAULT_CANARY,    /* the stack protector, or a check of _FORTIFY_SOURCE */
    BAILEY_FAULT_ABORT,     /* abort, or a failed assertion */
    BAILEY_FAULT_VIOLATION, /* one of Bailey's checks */
    BAILEY_FAULT_ESCAPE,    /* an exception, a longjmp, a cancellation, an exit or a fatal signal tried to leave it */
    BAILEY_FAULT_CALL,      /* a call of unguarded code that is not allowed, or a misuse of a lock */
    BAILEY_FAULT_HEAP,      /* a free of what is not one of its blocks */
    BAILEY_FAULT_DEADLINE   /* the call ran for too long */
} bailey_fault_cause;

/* Set `size` to sizeof(bailey_domain_fault). */
typedef struct {
    size_t size;
    bailey_fault_cause cause;
    int signal;              /* or 0 */
    void *address;           /* what was accessed, called or freed, or NULL */
    const char *kind;        /* as in reports: "domain", or a violation's own kind */
    const char *message;     /* a constant string */
    unsigned long rollbacks; /* how many the domain has had */
} bailey_domain_fault;

/* Says why the domain was last rolled back. */
int bailey_domain_last_fault(const bailey_domain *domain, bailey_domain_fault *fault);
/* "guard" or "pkey"; NULL and errno on failure. */
const char *bailey_domain_mechanism(const bailey_domain *domain);
/* The domain that the caller runs in, or NULL. */
bailey_domain *bailey_domain_current(void);

#ifdef __cplusplus
}
#endif

#endif
