#ifndef BAILEY_CORE_OPTIONS_H
#define BAILEY_CORE_OPTIONS_H

/* Applies BAILEY_OPTIONS, or ends the process with the reason. */
void options_apply(void);

#endif
