#pragma once

/* Rebinds the files that are loaded already. Call it after find_movers. */
void start_rebinding(void);
