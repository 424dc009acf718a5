#include "array/linalg/cuda/cusolver.hpp"

#include <memory>

#include "array/cuda/cublas.hpp"
#include "array/linalg/solver.hpp"
#include "core/fail.hpp"

namespace breakeven::detail::linalg {
namespace {

void* start(Backend& backend) {
  auto& device = static_cast<cuda::CudaDevice&>(backend);
  const Cusolver& library = cusolver();
  if (const std::string problem = library.problem(); !problem.empty()) {
    fail<DeviceError>("linalg: {}", problem);
  }
  cuda::start_cublas(device);
  auto handles = std::make_unique<Handles>();
  handles->blas = static_cast<cublasHandle_t>(cuda::cublas_handle(device));
  const auto check = [&](cusolverStatus_t status) {
    if (status == CUSOLVER_STATUS_SUCCESS) return;
    fail<DeviceError>("{}: cuSOLVER did not start: status {}.", to_string(device.id()),
                      static_cast<int>(status));
  };
  check(library.create(&handles->solver));
  check(library.set_stream(handles->solver, device.stream(Lane::compute)));
  check(library.create_parameters(&handles->parameters));
  // By default, Jacobi's methods iterate to the dtype's precision and sort their results.
  check(library.create_syevj_parameters(&handles->syevj_parameters));
  check(library.create_gesvdj_parameters(&handles->gesvdj_parameters));
  return handles.release();
}

}  // namespace

constinit const CudaLibrary kCusolver{"cuSOLVER", 1.0, start};

Cusolver::Cusolver()
    : blas_library(cuda::open_library("cublas")),
      library(cuda::open_library("cusolver", CUSOLVER_VER_MAJOR)) {
  getrf_batched.bind(blas_library, "cublas", "getrfBatched");
  getrs_batched.bind(blas_library, "cublas", "getrsBatched");
  geqrf_batched.bind(blas_library, "cublas", "geqrfBatched");
  const std::string prefix = "cusolverDn";
  library.bind(create, prefix + "Create");
  library.bind(set_stream, prefix + "SetStream");
  library.bind(create_parameters, prefix + "CreateParams");
  library.bind(create_syevj_parameters, prefix + "CreateSyevjInfo");
  library.bind(create_gesvdj_parameters, prefix + "CreateGesvdjInfo");
  getrf_size.bind(library, prefix, "getrf_bufferSize");
  getrf.bind(library, prefix, "getrf");
  getrs.bind(library, prefix, "getrs");
  potrf_size.bind(library, prefix, "potrf_bufferSize");
  potrf.bind(library, prefix, "potrf");
  potrf_batched.bind(library, prefix, "potrfBatched");
  geqrf_size.bind(library, prefix, "geqrf_bufferSize");
  geqrf.bind(library, prefix, "geqrf");
  orgqr_size.bind(library, prefix, "orgqr_bufferSize", "ungqr_bufferSize");
  orgqr.bind(library, prefix, "orgqr", "ungqr");
  syevj_batched_size.bind(library, prefix, "syevjBatched_bufferSize", "heevjBatched_bufferSize");
  syevj_batched.bind(library, prefix, "syevjBatched", "heevjBatched");
  gesvdj_batched_size.bind(library, prefix, "gesvdjBatched_bufferSize");
  gesvdj_batched.bind(library, prefix, "gesvdjBatched");
  library.bind(syevd_size, prefix + "Xsyevd_bufferSize");
  library.bind(syevd, prefix + "Xsyevd");
  library.bind(geev_size, prefix + "Xgeev_bufferSize");
  library.bind(geev, prefix + "Xgeev");
  library.bind(gesvd_size, prefix + "Xgesvd_bufferSize");
  library.bind(gesvd, prefix + "Xgesvd");
}

std::string Cusolver::problem() const {
  if (!blas_library.problem().empty()) return cuda::missing_library("cuBLAS", blas_library);
  return library.problem().empty() ? "" : cuda::missing_library("cuSOLVER", library);
}

const Cusolver& cusolver() {
  static const Cusolver& loaded = *new Cusolver();
  return loaded;
}

void check_status(Backend& backend, int status, std::string_view call) {
  if (status == 0) return;
  backend.wait(Lane::compute);  // Notices a lost context.
  fail<DeviceError>("{}: cuSOLVER's or cuBLAS's {} failed with status {}.", to_string(backend.id()),
                    call, status);
}

}  // namespace breakeven::detail::linalg
