#ifndef BAILEY_INTERPOSE_REBINDING_H
#define BAILEY_INTERPOSE_REBINDING_H

/* Once the movers are known. It rebinds the files that are loaded already. */
void start_rebinding(void);

#endif
