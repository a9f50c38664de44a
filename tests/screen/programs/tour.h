#pragma once

struct Window {
  float low, high;
};

__device__ inline float clamped(float value, Window window) {
  float raised = value < window.low ? window.low : value;
  return raised > window.high ? window.high : raised;
}
