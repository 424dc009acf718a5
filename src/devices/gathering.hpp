#pragma once

namespace breakeven::detail {

/// While one lives, a device may hold back this thread's launches, to send several at once. They
/// leave before any other use of the device, such as the wait that has to follow.
class Gathering {
 public:
  explicit Gathering(bool is_wanted) : was_on_(is_on_) { is_on_ = is_wanted; }
  ~Gathering() { is_on_ = was_on_; }
  Gathering(const Gathering&) = delete;
  Gathering& operator=(const Gathering&) = delete;

  static bool is_on() { return is_on_; }

 private:
  static constinit inline thread_local bool is_on_ = false;
  bool was_on_;
};

}  // namespace breakeven::detail
