#ifndef BAILEY_INTERPOSE_STAND_INS_H
#define BAILEY_INTERPOSE_STAND_INS_H

/* Once the movers are known. */
void choose_stand_ins(void);

#endif
