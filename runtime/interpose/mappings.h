#ifndef BAILEY_INTERPOSE_MAPPINGS_H
#define BAILEY_INTERPOSE_MAPPINGS_H

#include "core/base.h"

/* Drops what integrity knows of pages that are newly mapped, or about to be unmapped. */
void forget_mapping(uintptr_t start, size_t size);

#endif
