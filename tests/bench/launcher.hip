// Launches the benchmark's kernels as the plan in its argument says, and times each first launch.
// A line is: kernel, grid x and y, block x and y, then arguments: a number, or @file for an array.
// The first array is written back to its file's name plus ".out".
#include <chrono>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>
#include <vector>

#include "kernels.hip"

__global__ void last_of_all() {}

#define KERNEL(name) {#name, (const void *)name}
const std::map<std::string, const void *> kernels = {
    KERNEL(stream), KERNEL(tiled_product), KERNEL(scan), KERNEL(mandelbrot), KERNEL(stencil), KERNEL(histogram),
    KERNEL(hash), KERNEL(sparse_product), KERNEL(tree_sum), KERNEL(transpose), KERNEL(gravity), KERNEL(transcendental),
    KERNEL(plain_product), KERNEL(local_sort), KERNEL(grey), KERNEL(shared_histogram)};

struct Array {
  std::string path;
  std::vector<char> bytes;
  void *device;
};

Array upload(const std::string &path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  Array array{path, std::vector<char>(file.tellg()), nullptr};
  file.seekg(0).read(array.bytes.data(), array.bytes.size());
  hipMalloc(&array.device, array.bytes.size());
  hipMemcpy(array.device, array.bytes.data(), array.bytes.size(), hipMemcpyHostToDevice);
  return array;
}

int main(int, char **argv) {
  std::ifstream plan(argv[1]);
  for (std::string line; std::getline(plan, line);) {
    std::istringstream words(line);
    std::string name, word;
    dim3 grid, block;
    words >> name >> grid.x >> grid.y >> block.x >> block.y;
    std::vector<Array> arrays;
    std::vector<unsigned long long> values;
    while (words >> word) {
      if (word[0] == '@') arrays.push_back(upload(word.substr(1)));
      values.push_back(word[0] == '@' ? (unsigned long long)arrays.back().device : std::stoull(word));
    }
    std::vector<void *> arguments;
    for (auto &value : values) arguments.push_back(&value);

    auto start = std::chrono::steady_clock::now();
    hipLaunchKernel(kernels.at(name), grid, block, arguments.data(), 0, 0);
    if (hipDeviceSynchronize() != hipSuccess) return 1;
    std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    std::cout << "timed " << name << " " << took.count() << std::endl;

    Array &output = arrays[0];
    hipMemcpy(output.bytes.data(), output.device, output.bytes.size(), hipMemcpyDeviceToHost);
    std::ofstream(output.path + ".out", std::ios::binary).write(output.bytes.data(), output.bytes.size());
    for (Array &array : arrays) hipFree(array.device);
  }
  last_of_all<<<1, 1>>>();
  return hipDeviceSynchronize();
}
