/* Calls of the C library for Python. */
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/mman.h>

#include "core.h"

int ls_format_integer(char *buffer, size_t size, const char *format, int width, int precision, u64 value) {
  return snprintf(buffer, size, format, width, precision, (unsigned long long)value);
}

int ls_format_real(char *buffer, size_t size, const char *format, int width, int precision, f64 value) {
  return snprintf(buffer, size, format, width, precision, value);
}

void ls_advise(void *start, size_t size, int advice) { madvise(start, size, advice); }

int ls_memory_file(void) { return memfd_create("lanestep-memory", MFD_CLOEXEC); }
