// One layer of a neural network, and a report of where it ran.

#include <breakeven/breakeven.hpp>

#include <iostream>
#include <vector>

namespace be = breakeven;

int main() {
  const be::Array inputs = be::reshape(be::arange(0.0, 6.0), {2, 3});
  const be::Array weights = be::ones({3, 2});
  const be::Array bias = be::asarray(std::vector<double>{1, -5});

  const be::Report report = be::explain();
  const be::Array outputs = be::maximum(be::matmul(inputs, weights) + bias, 0);
  const auto total = be::sum(outputs).item<double>();

  std::cout << outputs << "\ntotal " << total << "\n\n" << be::to_string(report) << '\n';
}
