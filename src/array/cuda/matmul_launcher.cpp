#include "array/cuda/cublas.hpp"
#include "array/cuda/cublas_lt.hpp"
#include "array/launchers.hpp"
#include "core/hash.hpp"

namespace breakeven::detail::cuda {
namespace {

constexpr double kCublasStartSeconds = 0.3;

class MatmulLauncher final : public Launcher {
 public:
  MatmulLauncher(const Product& product, Backend& backend)
      : product_(product),
        device_(static_cast<CudaDevice&>(backend)),
        epilogue_(product.epilogue ? cuda::make_launcher(*product.epilogue, backend) : nullptr) {}

  /// Until cuBLAS has started, all products save up for that together.
  [[nodiscard]] std::uint64_t key() const override {
    return epilogue_ && is_cublas_started(device_) ? epilogue_->key() : hash_bytes("cuBLAS");
  }

  [[nodiscard]] bool is_prepared() const override {
    return is_cublas_started(device_) && (!epilogue_ || epilogue_->is_prepared());
  }

  [[nodiscard]] double preparation_seconds() const override {
    return (is_cublas_started(device_) ? 0 : kCublasStartSeconds) +
           (epilogue_ ? epilogue_->preparation_seconds() : 0);
  }

  [[nodiscard]] std::function<void()> preparation() const override {
    return [&device = device_, compile = epilogue_ ? epilogue_->preparation() : nullptr] {
      start_cublas(device);
      if (compile) compile();
    };
  }

  void launch(Memory memory, Range /*items*/) override {
    if (try_multiply_with_epilogue(device_, product_, memory)) return;
    multiply(device_, product_, memory);
    if (epilogue_) epilogue_->launch(memory, {0, product_.epilogue->space.lengths[0]});
  }

 private:
  const Product& product_;
  CudaDevice& device_;
  std::unique_ptr<Launcher> epilogue_;
};

}  // namespace

std::unique_ptr<Launcher> make_launcher(const Product& product, Backend& backend) {
  return std::make_unique<MatmulLauncher>(product, backend);
}

}  // namespace breakeven::detail::cuda
