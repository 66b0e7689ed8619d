// Private data that decides what the program does is a warning, which the usual options control.
// RUN: %expect-errors %s
// DEFINE: %{check} = %bailey-cc -fbailey-private -fsyntax-only %s
// RUN: not %{check} -Werror 2>&1 | FileCheck %s --check-prefix=FATAL
// RUN: not %{check} -Werror=bailey-private-branch 2>&1 | FileCheck %s --check-prefix=FATAL
// RUN: %{check} -Werror -Wno-error=bailey-private-branch 2>&1 | FileCheck %s --check-prefix=WARNS
// RUN: %{check} -Werror -Wno-bailey-private-branch 2>&1 | count 0
// RUN: %{check} -w 2>&1 | count 0
// FATAL: error: branch on private data [-Werror,-Wbailey-private-branch]
// WARNS: warning: branch on private data [-Wbailey-private-branch]
// WARNS: note: 'secret' is private
#include <bailey/private.h>
#include <stdlib.h>

BAILEY_PRIVATE int secret;
BAILEY_PRIVATE int private_counts[4];
int counts[4];
void (*actions[4])(void);

void decide(int plain) {
    if (secret) // expected-warning {{branch on private data}}
        plain++;
    while (secret > plain) // expected-warning {{branch}}
        plain++;
    for (int step = 0; step < secret; step++) // expected-warning {{branch}}
        plain++;
    do
        plain++;
    while (secret); // expected-warning {{branch}}
    switch (secret) { // expected-warning {{branch}}
    default:
        break;
    }
    secret = secret ? 1 : 2;  // expected-warning {{branch}}
    secret = secret || plain; // expected-warning {{branch}}
    actions[secret]();        // expected-warning {{private data chooses which function is called}}
    counts[secret] = 1;       // expected-warning {{private data chooses where public memory is written}}
    free(malloc(secret));     // expected-warning {{private data sets the size of an allocation}}

    secret = plain ? secret : 0;
    private_counts[secret] = 1;
    char seen[4];
    seen[secret] = 1;
}
