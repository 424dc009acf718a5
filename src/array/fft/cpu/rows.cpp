#include "array/fft/cpu/rows.hpp"

#include <algorithm>

#include "array/fft/cpu/workspace.hpp"
#include "array/fft/transform.hpp"
#include "devices/cpu/cpu_device.hpp"

namespace breakeven::detail::fft::cpu {
namespace {

/// A line of this length has work for all threads.
constexpr std::int64_t kLeastSharedLength = 1 << 15;

/// Calls `function(first, count)` for the lines that are done together. The threads share out
/// either these calls or, as a call inside another has one thread, the work inside each.
template <class T, class Function>
void for_each_chunk(const Plan<T>& plan, std::int64_t count, const Function& function) {
  const std::int64_t at_once = plan.lines_at_once();
  Spread spread = spread_of<T>(count, plan.length);
  if (plan.length >= kLeastSharedLength && count % spread.width != 0 && count < 4 * spread.width) {
    spread = 1;
  }
  parallel_for(divide_up(count, at_once), spread, [&](Range chunks) {
    for (std::int64_t chunk = chunks.first; chunk < chunks.last; ++chunk) {
      function(chunk * at_once, std::min(at_once, count - chunk * at_once));
    }
  });
}

/// Calls `function(line, range)` so as to cover `length` elements of each line.
template <class Function>
void for_each_part(std::int64_t count, std::int64_t length, const Function& function) {
  // Whole blocks, so that the same elements go through vectors at any number of threads.
  constexpr std::int64_t kBlock = 4096;
  const Spread spread = length < kLeastSharedLength
                            ? Spread(1)
                            : spread_for(core_seconds({.bytes = 32 * static_cast<double>(length)}));
  for (std::int64_t line = 0; line < count; ++line) {
    parallel_for(divide_up(length, kBlock), spread, [&](Range blocks) {
      function(line, Range{blocks.first * kBlock, std::min(blocks.last * kBlock, length)});
    });
  }
}

template <class T>
Workspace workspace_for(std::int64_t count) {
  return Workspace(count * static_cast<std::int64_t>(sizeof(std::complex<T>)));
}

// Column `j` of the source is transformed, twiddled and stored as row `j` of the middle matrix,
// whose transformed columns are then the result in order.
template <class T>
void transform_matrix(const Plan<T>& plan, const std::complex<T>* source, std::complex<T>* target,
                      bool is_backward, T scale) {
  const Kernels<T>& loops = kernels<T>();
  const std::int64_t lanes = loops.lane_count;
  const std::int64_t height = plan.inner->length;
  const std::int64_t width = plan.rows->length;
  const Workspace spare = workspace_for<T>(source == target ? plan.length : 0);
  auto* middle = source == target ? spare.as<std::complex<T>>() : target;
  const Spread spread = spread_of<T>(width, height);
  parallel_for(divide_up(width, lanes), spread, [&](Range groups) {
    for (std::int64_t group = groups.first; group < groups.last; ++group) {
      const std::int64_t column = group * lanes;
      loops.transform({plan.inner->factors.get(),
                       height,
                       std::min(lanes, width - column),
                       {source + column, 1, width},
                       {middle + column * height, height},
                       is_backward,
                       1,
                       plan.twiddles.data() + group * height,
                       plan.lane_twiddles.data()});
    }
  });
  parallel_for(divide_up(height, lanes), spread, [&](Range groups) {
    for (std::int64_t group = groups.first; group < groups.last; ++group) {
      const std::int64_t column = group * lanes;
      loops.transform({plan.rows->factors.get(),
                       width,
                       std::min(lanes, height - column),
                       {middle + column, 1, height},
                       {target + column, 1, height},
                       is_backward,
                       scale});
    }
  });
}

template <class T>
void transform_chunk(const Plan<T>& plan, std::int64_t count, Lines<const std::complex<T>> source,
                     Lines<std::complex<T>> target, bool is_backward, T scale);

template <class T>
void transform_by_chirp(const Plan<T>& plan, std::int64_t count,
                        Lines<const std::complex<T>> source, Lines<std::complex<T>> target,
                        bool is_backward, T scale) {
  using Complex = std::complex<T>;
  const std::int64_t padded = plan.inner->length;
  const Workspace memory = workspace_for<T>(2 * count * padded);
  const Lines<Complex> signal{memory.as<Complex>(), padded};
  const Lines<Complex> spectrum = signal.from(count);
  const auto multiply = [&](Lines<const Complex> from, const std::vector<Complex>& factors,
                            Lines<Complex> to) {
    for_each_part(count, std::ssize(factors), [&](std::int64_t line, Range part) {
      kernels<T>().multiply(from.line(line) + part.first, factors.data() + part.first,
                            to.line(line) + part.first, part.size(), is_backward);
    });
  };
  multiply(source, plan.twiddles, signal);
  for_each_part(count, padded - plan.length, [&](std::int64_t line, Range part) {
    std::fill_n(signal.line(line) + plan.length + part.first, part.size(), Complex());
  });
  transform_chunk<T>(*plan.inner, count, signal, spectrum, false, 1);
  multiply(spectrum, plan.chirp_spectrum, spectrum);
  transform_chunk<T>(*plan.inner, count, spectrum, signal, true, scale);
  multiply(signal, plan.twiddles, target);
}

template <class T>
void transform_chunk(const Plan<T>& plan, std::int64_t count, Lines<const std::complex<T>> source,
                     Lines<std::complex<T>> target, bool is_backward, T scale) {
  if (plan.method == Method::matrix) {
    transform_matrix(plan, source.first, target.first, is_backward, scale);
  } else if (plan.method == Method::chirp) {
    transform_by_chirp(plan, count, source, target, is_backward, scale);
  } else {
    kernels<T>().transform(
        {plan.factors.get(), plan.length, count, source, target, is_backward, scale});
  }
}

template <class T>
void untangle(const Plan<T>& plan, std::int64_t count, Lines<const std::complex<T>> source,
              Lines<std::complex<T>> target, bool is_backward) {
  const std::int64_t half = plan.length / 2;
  for_each_part(count, half / 2, [&](std::int64_t line, Range part) {
    kernels<T>().untangle(source.line(line), plan.twiddles.data(), target.line(line), half,
                          part.first + 1, part.last + 1, is_backward);
  });
}

}  // namespace

template <class T>
Spread spread_of(std::int64_t count, std::int64_t length) {
  return spread_for(core_seconds({.operations = operations_of(dtype_of<T>(), count, length)}));
}

template <class T>
void transform_rows(const Plan<T>& plan, std::int64_t count, Lines<const std::complex<T>> source,
                    Lines<std::complex<T>> target, bool is_backward, T scale) {
  for_each_chunk(plan, count, [&](std::int64_t first, std::int64_t size) {
    transform_chunk(plan, size, source.from(first), target.from(first), is_backward, scale);
  });
}

template <class T>
void rows_from_real(const Plan<T>& plan, std::int64_t count, const T* source,
                    std::complex<T>* target, T scale) {
  using Complex = std::complex<T>;
  const std::int64_t length = plan.length;
  const std::int64_t half = length / 2;
  for_each_chunk(plan, count, [&](std::int64_t first, std::int64_t size) {
    const Lines<const T> reals{source + first * length, length};
    const Lines<Complex> spectra{target + first * (half + 1), half + 1};
    if (plan.method == Method::paired) {
      transform_chunk<T>(*plan.inner, size, {reinterpret_cast<const Complex*>(reals.first), half},
                         spectra, false, scale);
      untangle<T>(plan, size, spectra, spectra, false);
      for (std::int64_t line = 0; line < size; ++line) {
        const Complex sums = spectra.line(line)[0];
        spectra.line(line)[0] = sums.real() + sums.imag();
        spectra.line(line)[half] = sums.real() - sums.imag();
      }
      return;
    }
    const Workspace memory = workspace_for<T>(size * length);
    const Lines<Complex> wide{memory.as<Complex>(), length};
    for_each_part(size, length, [&](std::int64_t line, Range part) {
      std::copy_n(reals.line(line) + part.first, part.size(), wide.line(line) + part.first);
    });
    transform_chunk<T>(*plan.inner, size, wide, wide, false, scale);
    for (std::int64_t line = 0; line < size; ++line) {
      wide.line(line)->imag(0);
      std::copy_n(wide.line(line), half + 1, spectra.line(line));
    }
  });
}

template <class T>
void rows_to_real(const Plan<T>& plan, std::int64_t count, const std::complex<T>* source, T* target,
                  T scale) {
  using Complex = std::complex<T>;
  const std::int64_t length = plan.length;
  const std::int64_t half = length / 2;
  for_each_chunk(plan, count, [&](std::int64_t first, std::int64_t size) {
    const Lines<const Complex> spectra{source + first * (half + 1), half + 1};
    const Lines<T> reals{target + first * length, length};
    const Workspace memory = workspace_for<T>(size * plan.inner->length);
    const Lines<Complex> work{memory.as<Complex>(), plan.inner->length};
    if (plan.method == Method::paired) {
      untangle<T>(plan, size, spectra, work, true);
      for (std::int64_t line = 0; line < size; ++line) {
        const T lowest = spectra.line(line)[0].real();
        const T highest = spectra.line(line)[half].real();
        work.line(line)[0] = {lowest + highest, lowest - highest};
      }
      transform_chunk<T>(*plan.inner, size, work, {reinterpret_cast<Complex*>(reals.first), half},
                         true, scale);
      return;
    }
    for (std::int64_t line = 0; line < size; ++line)
      work.line(line)[0] = spectra.line(line)->real();
    for_each_part(size, half, [&](std::int64_t line, Range part) {
      for (std::int64_t k = part.first + 1; k <= part.last; ++k) {
        work.line(line)[k] = spectra.line(line)[k];
        work.line(line)[length - k] = std::conj(spectra.line(line)[k]);
      }
    });
    transform_chunk<T>(*plan.inner, size, work, work, true, scale);
    for_each_part(size, length, [&](std::int64_t line, Range part) {
      for (std::int64_t k = part.first; k < part.last; ++k) {
        reals.line(line)[k] = work.line(line)[k].real();
      }
    });
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define BREAKEVEN_ROWS(T)                                                                    \
  template Spread spread_of<T>(std::int64_t, std::int64_t);                                  \
  template void transform_rows(const Plan<T>&, std::int64_t, Lines<const std::complex<T>>,   \
                               Lines<std::complex<T>>, bool, T);                             \
  template void rows_from_real(const Plan<T>&, std::int64_t, const T*, std::complex<T>*, T); \
  template void rows_to_real(const Plan<T>&, std::int64_t, const std::complex<T>*, T*, T)
// NOLINTEND(bugprone-macro-parentheses)
BREAKEVEN_ROWS(float);
BREAKEVEN_ROWS(double);

}  // namespace breakeven::detail::fft::cpu
