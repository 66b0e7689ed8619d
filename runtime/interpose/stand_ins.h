#pragma once

/* Fills the table that __bailey_stand_in consults. Call it after find_movers. */
void choose_stand_ins(void);
