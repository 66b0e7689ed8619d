/* Memory that is closed except between open and close. See docs/reference/vaults.md.
 * It needs libbailey, but not Bailey's compiler: with another, link with -lbailey. */
#ifndef BAILEY_VAULT_H
#define BAILEY_VAULT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A null, destroyed or forged handle ends the process with a report, except that destroying NULL does nothing. */
typedef struct bailey_vault bailey_vault;

/* Only writing needs the vault open: bailey_vault_view gives an address that can always be read. */
#define BAILEY_VAULT_READABLE 1U
/* Fail rather than use a mechanism under which an open vault is open to every thread. */
#define BAILEY_VAULT_PER_THREAD 2U
/* Do not lock it in memory: it may be swapped out, and does not count against `ulimit -l`. */
#define BAILEY_VAULT_SWAPPABLE 4U

#define BAILEY_VAULT_MAX_SIZE ((size_t)2 << 30)

/* The vault starts closed, zeroed and locked in memory. It is aligned to 16 bytes, and to any larger power of two, up
 * to a page, that divides its size. On failure, returns NULL and sets errno:
 *   EAGAIN   the limit on locked memory is too low, which the first time is also said on standard error
 *   EINVAL   the size is 0 or above BAILEY_VAULT_MAX_SIZE, or a flag is unknown
 *   ENOTSUP  the mechanism cannot give what the flags ask for
 *   ENOSPC   places for vaults have run out, or the program has taken every protection key
 *   ENOMEM   memory has */
bailey_vault *bailey_vault_create(size_t size, unsigned flags);

/* Opens it for the calling thread, and returns its address, which never changes. Opens nest. Returns NULL and sets
 * errno only at a limit: EMFILE if the thread has 30 other vaults open; EAGAIN if other threads have kept every
 * protection key open for seconds. Safe in a signal handler, as is close. */
void *bailey_vault_open(bailey_vault *vault);
void bailey_vault_close(bailey_vault *vault);

/* The same bytes at another address, for reading only. NULL and EINVAL without BAILEY_VAULT_READABLE. */
const void *bailey_vault_view(const bailey_vault *vault);

/* "pkey", "pages", "guard", "smap" or "smap-ring0". */
const char *bailey_vault_mechanism(const bailey_vault *vault);

/* Zeroes and frees it. No other thread may have it open. */
void bailey_vault_destroy(bailey_vault *vault);

#ifdef __cplusplus
}
#endif

#endif
