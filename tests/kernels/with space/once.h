#pragma once
#include "guarded.h"

#define ONE 1
int two(void);
int two(void) { return 2; }
