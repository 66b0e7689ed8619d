#pragma once

/* The one index of values.h that assembly needs too. */
#define INDEX_IN_FLIGHT 0xfff0
