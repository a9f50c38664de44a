#pragma once

#include <lanestep/qualifiers.h>
