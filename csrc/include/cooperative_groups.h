#pragma once

#include <lanestep/qualifiers.h>

#ifdef __LANESTEP_GPU_SOURCE__
#include <lanestep/groups/collectives.h>
#endif
