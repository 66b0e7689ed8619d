#ifndef BAILEY_CORE_OPTIONS_H
#define BAILEY_CORE_OPTIONS_H

#include "isolation/isolation.h"

/* Applies BAILEY_OPTIONS, or ends the process with the reason. */
void options_apply(void);

/* What records=, vaults= and domains= name, which is available; or MECHANISM_AUTO. */
enum mechanism_kind option_for_records(void);
enum mechanism_kind option_for_vaults(void);
enum mechanism_kind option_for_domains(void);

#endif
