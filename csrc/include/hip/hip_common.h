// HIP programs always see the AMD platform, whichever device profile they run on.
#pragma once

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif
