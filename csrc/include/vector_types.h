#pragma once

#include <lanestep/vector_types.h>
