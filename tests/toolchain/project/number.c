#include <stdlib.h>

int number(const char *text) {
  int class = atoi(text); // C, not C++
  return class;
}
