#pragma once

/* Looks up libc's own definitions of the names in unreserved.c. */
void find_unreserved_functions(void);
