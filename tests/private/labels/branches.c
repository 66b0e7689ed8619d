// Private data that decides what the program does is an error, unless the function or an option allows it.
// RUN: %expect-errors %s
// DEFINE: %{check} = %bailey-cc -fbailey-private -fsyntax-only %s
// RUN: not %{check} -w 2>&1 | FileCheck %s --check-prefix=FATAL
// RUN: not %{check} -Wno-bailey-private-branch -Wbailey-private-branch 2>&1 | FileCheck %s --check-prefix=FATAL
// RUN: %{check} -Werror -Wno-error=bailey-private-branch 2>&1 | FileCheck %s --check-prefix=WARNS
// RUN: %{check} -Werror -Wno-bailey-private-branch 2>&1 | count 0
// RUN: %{check} -w -Wno-error=bailey-private-branch 2>&1 | count 0
// FATAL: error: branch on private data [-Wbailey-private-branch]
// FATAL: note: to allow it, move it to a function with BAILEY_MAY_BRANCH
// WARNS: warning: branch on private data [-Wbailey-private-branch]
// WARNS: note: 'secret' is private
#include <bailey/private.h>
#include <stdlib.h>

BAILEY_PRIVATE int secret;
BAILEY_PRIVATE int private_counts[4];
int counts[4];
void (*actions[4])(void);

void decide(int plain) {
    if (secret) // expected-error {{branch on private data}}
        plain++;
    while (secret > plain) // expected-error {{branch}}
        plain++;
    for (int step = 0; step < secret; step++) // expected-error {{branch}}
        plain++;
    do
        plain++;
    while (secret); // expected-error {{branch}}
    switch (secret) { // expected-error {{branch}}
    default:
        break;
    }
    secret = secret ? 1 : 2;  // expected-error {{branch}}
    secret = secret || plain; // expected-error {{branch}}
    actions[secret]();        // expected-error {{private data chooses which function is called}}
    counts[secret] = 1;       // expected-error {{private data chooses where public memory is written}}
    free(malloc(secret));     // expected-error {{private data sets the size of an allocation}}

    secret = plain ? secret : 0;
    private_counts[secret] = 1;
    char seen[4];
    seen[secret] = 1;
}

BAILEY_MAY_BRANCH int is_set(void) {
    if (secret)
        return 1;
    return 0;
}
