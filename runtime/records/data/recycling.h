#pragma once

/* Tells that the program is about to make some of its memory unreadable, or give it a key. */
void data_expect_closed_pages(void);
