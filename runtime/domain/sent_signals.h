#pragma once

/* kill and the other system calls that send a signal, for a domain. `place` is that of the signal's number. */
long send_signal(long number, const long *word, unsigned place);
