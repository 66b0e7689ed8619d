/* Mutexes that outlive their owner. locks.c keeps the count and the owner's field, as for any other mutex. */
#pragma once

#include <pthread.h>

#include "base/base.h"

/* 0 or EOWNERDEAD if the caller now holds it. With `waits`, a null deadline is never reached. */
int take_robust_mutex(pthread_mutex_t *mutex, bool waits, const struct timespec *deadline);
void release_robust_mutex(pthread_mutex_t *mutex);
int repair_robust_mutex(pthread_mutex_t *mutex);
