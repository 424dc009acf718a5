#include <utility>

#include "bgzf/encoder.hpp"
#include "breakeven/bgzf.hpp"
#include "core/blocking.hpp"
#include "core/fail.hpp"
#include "core/system.hpp"

namespace breakeven::bgzf {

using namespace detail::bgzf;

namespace {

constexpr std::string_view kOpen = "bgzf.open";
constexpr std::string_view kCompress = "bgzf.compress";

}  // namespace

/// Keeps the encoder from being used after an error, after `close`, or in a child of `fork`.
class Writer::State {
 public:
  State(const Output& output, const WriteOptions& options)
      : encoder_(std::make_unique<Encoder>(kOpen, output, options)) {}

  ~State() {
    // The job in the background may have stopped at any point.
    if (generation_ != detail::fork_generation()) static_cast<void>(encoder_.release());
  }

  template <class Function>
  void use(const Function& function) {
    if (generation_ != detail::fork_generation()) {
      detail::fail<OSError>("{}: this writer belongs to the process that opened it.", kOpen);
    }
    if (error_) std::rethrow_exception(error_);
    if (!encoder_) detail::fail<ValueError>("{}: the writer is closed.", kOpen);
    try {
      function(*encoder_);
    } catch (...) {
      error_ = repeatable_error(kOpen);
      encoder_.reset();
      throw;
    }
    taken_bytes_ = encoder_->taken_bytes();
  }

  void close() {
    if (std::exchange(is_closed_, true)) return;
    use([](Encoder& encoder) { encoder.close(); });
    encoder_.reset();
  }

  [[nodiscard]] std::int64_t taken_bytes() const { return taken_bytes_; }

 private:
  const int generation_ = detail::fork_generation();
  std::unique_ptr<Encoder> encoder_;
  std::exception_ptr error_;
  std::int64_t taken_bytes_ = 0;
  bool is_closed_ = false;
};

Writer::Writer(const Output& output, const WriteOptions& options) {
  const detail::BlockingScope blocking;
  state_ = std::make_unique<State>(output, options);
}

Writer::Writer(Writer&&) noexcept = default;
Writer& Writer::operator=(Writer&&) noexcept = default;
Writer::~Writer() = default;

void Writer::write(std::span<const std::uint8_t> plain) {
  state_->use([&](Encoder& encoder) { encoder.write(plain); });
}

void Writer::flush() {
  state_->use([](Encoder& encoder) { encoder.flush(); });
}

std::int64_t Writer::tell() const { return state_->taken_bytes(); }

std::uint64_t Writer::tell_virtual() {
  std::uint64_t offset = 0;
  state_->use([&](Encoder& encoder) { offset = encoder.tell_virtual(); });
  return offset;
}

void Writer::close() { state_->close(); }

std::vector<std::uint8_t> compress(std::span<const std::uint8_t> plain,
                                   const WriteOptions& options) {
  const detail::BlockingScope blocking;
  std::vector<std::uint8_t> packed;
  packed.reserve(plain.size() / 2);
  const auto append = [&](ByteSpan bytes) {
    packed.insert(packed.end(), bytes.begin(), bytes.end());
  };
  Encoder encoder(kCompress, Sink{append}, options);
  encoder.write(plain);
  encoder.close();
  return packed;
}

std::vector<std::uint8_t> compress(const Array& plain, const WriteOptions& options) {
  const detail::BlockingScope blocking;
  const Array bytes = contiguous_bytes(kCompress, plain);
  return compress(peek_at(bytes, {0, bytes.size()}).bytes, options);
}

}  // namespace breakeven::bgzf
