/* Patterns as Clang's special case lists have them: * and ?, [a-z] and [^a-z], {one,two}, and \ before any byte. */
#pragma once

#include "base/base.h"

/* What is wrong with the pattern, or NULL. */
const char *glob_mistake(const char *pattern);
/* The pattern must have no mistake. It must match the whole text. */
bool glob_matches(const char *pattern, const char *text);
