#include <omp.h>
#include <stdio.h>

#include "scale.h"

int main(int, char **arguments) {
  int value = number(arguments[1]), total = 0, threads = 0;
  Result result = add_scaled(value, 2);
#pragma omp parallel num_threads(3)
  {
#pragma omp single
    threads = omp_get_num_threads();
#pragma omp for reduction(+ : total) schedule(dynamic)
    for (int i = 0; i < 10; i++) total += i;
  }
  printf("sm_%d: %d + %d * 2 = %d, %d by %d threads\n", result.arch / 10, value, value, result.sum, total, threads);
}
