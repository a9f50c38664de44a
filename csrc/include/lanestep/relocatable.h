// Included in the host pass of relocatable device code. Its object keeps its fat binary's handle in a variable
// that it expects the device link to define; lanestep links device code later, when the program starts.
#pragma once

__asm__(".comm " __LANESTEP_FAT_BINARY_HANDLE__ ", 8, 8");
