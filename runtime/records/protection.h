#pragma once

/* Puts hidden memory behind the mechanism that records= chose, unless that is smap, which starts later. */
void records_protect(void);
