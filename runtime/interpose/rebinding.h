#pragma once

/* Once the movers are known. It rebinds the files that are loaded already. */
void start_rebinding(void);
