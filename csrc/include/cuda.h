// Most programs include this header out of habit and never call the driver API, which lanestep lacks.
#pragma once

#include <stdint.h>
#include <stdlib.h>
