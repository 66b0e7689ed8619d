/* The only ways for nginx's private data to leave, besides the system calls that ngx_released.h names. */
#ifndef TRUSTED_H
#define TRUSTED_H

#include <bailey/private.h>
#include <sys/types.h>

enum { LOG_KEY_BYTES = 32, NONCE_BYTES = 12, TAG_BYTES = 16, LARGEST_ENTRY = 32768 };

typedef BAILEY_PRIVATE int private_int;
typedef BAILEY_PRIVATE size_t private_size;

/* Reads cert.pem, key.pem and log.key from the folder in $NGINX_SECRETS. Exits if it cannot. */
BAILEY_TRUSTED void load_secrets(void);

/* As the system calls, with TLS in between. A descriptor must be given to tls_begin first. */
BAILEY_TRUSTED private_int tls_begin(private_int descriptor);
BAILEY_TRUSTED BAILEY_PRIVATE ssize_t tls_recv(private_int descriptor, BAILEY_PRIVATE void *BAILEY_PRIVATE bytes,
                                               private_size size);
BAILEY_TRUSTED BAILEY_PRIVATE ssize_t tls_send(private_int descriptor, BAILEY_PRIVATE const void *BAILEY_PRIVATE bytes,
                                               private_size size);
BAILEY_TRUSTED private_int tls_close(private_int descriptor);

/* Writes the nonce, the encrypted entry and its tag in base64. Returns that length, or 0 if something does not fit. */
BAILEY_TRUSTED size_t encrypt_log(BAILEY_PRIVATE const void *BAILEY_PRIVATE entry, private_size size, char *text,
                                  size_t room);
/* Only the descriptor is private. */
BAILEY_TRUSTED ssize_t write_public(private_int descriptor, const void *bytes, size_t size);

/* Each lets out one number. */
BAILEY_TRUSTED ssize_t write_pid(private_int descriptor, private_int pid);
BAILEY_TRUSTED ssize_t tell_worker(private_int channel, private_int command);

#endif
