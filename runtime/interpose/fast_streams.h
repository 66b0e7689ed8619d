/* libc's streams read and write by calls that no interposer sees, which the gate would hold one by one. */
#pragma once

/* Sends them down the fast path, by changing two entries in libc's tables of stream functions. If that fails, they are
 * still held. */
void speed_up_streams(void);
