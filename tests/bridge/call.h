#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "numeric/matrix.h"

// Lets Python tests, benchmarks and studies call C++ with named NumPy arrays: see tools/native.py.
namespace segue::bridge {

// The layout of native.py's Argument.
struct Argument {
  const char* name;
  const void* data;
  size_t rows;
  size_t cols;
  char type;  // NumPy's code: f for float, d for double, l for int64, B for bytes
};

// Takes a copy of a result of rank 0, 1 or 2.
using Receiver = void (*)(const char* name, const double* values, int rank, size_t rows, size_t cols);

// One call's arguments and results. Asking for a missing argument throws, which raises an exception in Python.
class Call {
 public:
  Call(std::span<const Argument> arguments, Receiver receiver) : arguments_(arguments), receiver_(receiver) {}

  bool Has(const std::string& name) const;
  std::string Text(const std::string& name) const;
  double Number(const std::string& name) const { return Vector<double>(name).at(0); }
  // Leaves `field` alone if the argument is missing.
  template <typename T>
  void Option(const std::string& name, T& field) const {
    if (Has(name)) field = static_cast<T>(Number(name));
  }
  template <typename T>
  std::vector<T> Vector(const std::string& name) const {
    const Argument& argument = Find(name);
    std::vector<T> values(argument.rows * argument.cols);
    Convert(argument, values.data());
    return values;
  }
  template <typename T = float>
  BasicMatrix<T> Rows(const std::string& name) const {
    const Argument& argument = Find(name);
    BasicMatrix<T> matrix(argument.rows, argument.cols);
    Convert(argument, matrix.data());
    return matrix;
  }

  // No value becomes NaN.
  void Return(const std::string& name, std::optional<double> value);
  template <typename T>
  void Return(const std::string& name, const std::vector<T>& values) {
    Send(name, values.data(), 1, values.size(), 1);
  }
  template <typename T>
  void Return(const std::string& name, const BasicMatrix<T>& matrix) {
    Send(name, matrix.data(), 2, matrix.rows(), matrix.cols());
  }

  // Runs `work`, and returns its `seconds` to Python, so that a benchmark leaves out the bridge's copying.
  template <typename Work>
  auto Timed(const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    auto result = work();
    Return("seconds", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    return result;
  }

 private:
  const Argument& Find(const std::string& name) const;

  template <typename T>
  static void Convert(const Argument& argument, T* out) {
    const auto copy = [&](const auto* values) {
      for (size_t i = 0; i < argument.rows * argument.cols; ++i) out[i] = static_cast<T>(values[i]);
    };
    if (argument.type == 'f') copy(static_cast<const float*>(argument.data));
    if (argument.type == 'd') copy(static_cast<const double*>(argument.data));
    if (argument.type == 'l') copy(static_cast<const int64_t*>(argument.data));
  }

  template <typename T>
  void Send(const std::string& name, const T* values, int rank, size_t rows, size_t cols) {
    const std::vector<double> widened(values, values + rows * cols);
    receiver_(name.c_str(), widened.data(), rank, rows, cols);
  }

  std::span<const Argument> arguments_;
  Receiver receiver_;
};

using Functions = std::map<std::string, std::function<void(Call&)>>;

// Each bridge.cc defines this.
Functions Exported();

}  // namespace segue::bridge
