#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <array>
#include <string>
#include <string_view>

#include "breakeven/dtype.hpp"
#include "core/shared_library.hpp"
#include "devices/backend.hpp"

// cuSOLVER and cuBLAS's batched LU and QR, loaded on first use.

namespace breakeven::detail::linalg {

/// A function that has a version for each of LAPACK's dtypes. These differ only in what their
/// pointers point to, so all are called as the header declares the one for float64.
template <class Function>
class ByDType {
 public:
  /// Binds `prefix`, then the dtype's letter, then the name.
  void bind(SharedLibrary& library, const std::string& prefix, const std::string& real_name,
            const std::string& complex_name = {}) {
    for (std::size_t index = 0; index < functions_.size(); ++index) {
      const bool is_renamed = index >= 2 && !complex_name.empty();
      library.bind(functions_[index],
                   prefix + "SDCZ"[index] + (is_renamed ? complex_name : real_name));
    }
  }

  Function* operator[](DType dtype) const {
    return functions_[static_cast<std::size_t>(dtype) - static_cast<std::size_t>(DType::float32)];
  }

 private:
  std::array<Function*, 4> functions_{};
};

struct Cusolver {
  Cusolver();

  /// Says why the libraries cannot be used; empty if they can.
  [[nodiscard]] std::string problem() const;

  SharedLibrary blas_library;
  SharedLibrary library;

  ByDType<decltype(cublasDgetrfBatched)> getrf_batched;
  ByDType<decltype(cublasDgetrsBatched)> getrs_batched;
  ByDType<decltype(cublasDgeqrfBatched)> geqrf_batched;

  decltype(&cusolverDnCreate) create = nullptr;
  decltype(&cusolverDnSetStream) set_stream = nullptr;
  decltype(&cusolverDnCreateParams) create_parameters = nullptr;
  decltype(&cusolverDnCreateSyevjInfo) create_syevj_parameters = nullptr;
  decltype(&cusolverDnCreateGesvdjInfo) create_gesvdj_parameters = nullptr;

  ByDType<decltype(cusolverDnDgetrf_bufferSize)> getrf_size;
  ByDType<decltype(cusolverDnDgetrf)> getrf;
  ByDType<decltype(cusolverDnDgetrs)> getrs;
  ByDType<decltype(cusolverDnDpotrf_bufferSize)> potrf_size;
  ByDType<decltype(cusolverDnDpotrf)> potrf;
  ByDType<decltype(cusolverDnDpotrfBatched)> potrf_batched;
  ByDType<decltype(cusolverDnDgeqrf_bufferSize)> geqrf_size;
  ByDType<decltype(cusolverDnDgeqrf)> geqrf;
  ByDType<decltype(cusolverDnDorgqr_bufferSize)> orgqr_size;
  ByDType<decltype(cusolverDnDorgqr)> orgqr;
  ByDType<decltype(cusolverDnDsyevjBatched_bufferSize)> syevj_batched_size;
  ByDType<decltype(cusolverDnDsyevjBatched)> syevj_batched;
  ByDType<decltype(cusolverDnDgesvdjBatched_bufferSize)> gesvdj_batched_size;
  ByDType<decltype(cusolverDnDgesvdjBatched)> gesvdj_batched;

  decltype(&cusolverDnXsyevd_bufferSize) syevd_size = nullptr;
  decltype(&cusolverDnXsyevd) syevd = nullptr;
  decltype(&cusolverDnXgeev_bufferSize) geev_size = nullptr;
  decltype(&cusolverDnXgeev) geev = nullptr;
  decltype(&cusolverDnXgesvd_bufferSize) gesvd_size = nullptr;
  decltype(&cusolverDnXgesvd) gesvd = nullptr;
};

const Cusolver& cusolver();

/// What starting `kCusolver` gives for a device. All of it works on the compute lane.
struct Handles {
  cublasHandle_t blas = nullptr;
  cusolverDnHandle_t solver = nullptr;
  cusolverDnParams_t parameters = nullptr;
  syevjInfo_t syevj_parameters = nullptr;
  gesvdjInfo_t gesvdj_parameters = nullptr;
};

/// Takes what cuSOLVER or cuBLAS returned. @throws DeviceError
void check_status(Backend& backend, int status, std::string_view call);

}  // namespace breakeven::detail::linalg
