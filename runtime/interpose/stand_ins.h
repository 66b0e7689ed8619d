#pragma once

/* Once the movers are known. */
void choose_stand_ins(void);
