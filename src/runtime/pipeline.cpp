#include "runtime/pipeline.hpp"

#include <algorithm>
#include <deque>

#include "core/counters.hpp"
#include "core/interruption.hpp"
#include "core/profiler.hpp"
#include "core/switches.hpp"
#include "devices/cpu/cpu_device.hpp"
#include "devices/registry.hpp"
#include "runtime/copier.hpp"
#include "runtime/locks.hpp"
#include "runtime/residency.hpp"

namespace breakeven::detail {
namespace {

/// A chunk's copies take long enough to hide its launch; more chunks hide more of the copies.
constexpr std::int64_t kLeastChunkBytes = 4 * kMebibyte;
constexpr std::int64_t kMostChunks = 32;
/// Chunks of small items start where wide loads can.
constexpr std::int64_t kItemAlignment = 256;

/// One chunk for each lane, and one to last while the CPU does its next batch.
constexpr std::size_t kMostChunksInFlight = 4;
constexpr double kHostBatchSeconds = 400e-6;

bool is_uploaded_in_chunks(const Port& port, const Backend& backend) {
  return port.use == Use::read && port.has_chunks() && port.buffer->on_host() != nullptr &&
         !port.buffer->is_valid_on(backend);
}

bool is_downloaded_in_chunks(const Port& port, const Task& task, const Request& request) {
  return port.use == Use::write && port.has_chunks() && port.buffer->home() == nullptr &&
         request.is_read_on_host && task.is_last_stage;
}

/// Says whether a task writes only what holds nothing yet, so that it can be left half done.
bool is_discardable(const Task& task) {
  const StateLock lock;
  return std::ranges::all_of(task.ports, [](const Port& port) {
    return port.use == Use::read || (port.use == Use::write && port.buffer->home() == nullptr &&
                                     port.buffer->holders().empty());
  });
}

void run_on_cpu(const Task& task, Memory memory, Range items) {
  const Signal signal = heed().between_steps;
  const HeedScope scope(
      {signal, signal != Signal::none && is_discardable(task) ? signal : Signal::none});
  task.run_on_cpu(memory, items);
}

class Execution {
 public:
  Execution(const Task& task, const Request& request, Estimate& plan, bool is_timed,
            std::vector<Phase>* phases)
      : task_(task),
        request_(request),
        plan_(plan),
        backend_(*plan.backend),
        is_timed_(is_timed),
        phases_(phases),
        memory_(task.ports.size()),
        chunked_(task.ports.size()) {}

  double run(bool is_divided) {
    try {
      if (is_divided) {
        run_divided();
      } else {
        run_alone();
      }
    } catch (...) {
      discard_doubtful_copies();
      throw;
    }
    commit();
    if (backend_.id().is_cpu()) return 1;
    return static_cast<double>(host_item_count_) / static_cast<double>(task_.item_count);
  }

 private:
  template <class Function>
  double phase(const char* name, const Function& function) {
    const ProfilerRange range(name);
    const double start_seconds = now_seconds();
    function();
    const double seconds = now_seconds() - start_seconds;
    if (phases_ != nullptr) phases_->push_back({name, start_seconds, seconds});
    return seconds;
  }

  /// Finds memory for every port, and brings the inputs that do not travel in chunks.
  void gather() {
    for (std::size_t index = 0; index < memory_.size(); ++index) {
      const Port& port = task_.ports[index];
      Buffer& buffer = *port.buffer;
      bool is_missing = false;
      {
        const StateLock lock;
        memory_[index] = reserve(buffer, backend_, task_.ports);
        is_missing = port.use != Use::write && !buffer.is_valid_on(backend_);
        chunked_[index] = plan_.overlap && (is_uploaded_in_chunks(port, backend_) ||
                                            is_downloaded_in_chunks(port, task_, request_));
        touches_shared_memory_ |= buffer.home() == &backend_;
      }
      if (chunked_[index]) {
        reserve(buffer, cpu_backend());
        buffer.host_block().pin_for(backend_);
      } else if (is_missing) {
        gather_seconds_ += phase(backend_.shares_host_memory() ? "download" : "upload",
                                 [&] { bring(port, backend_, task_.ports); });
      }
    }
    if (touches_shared_memory_) backend_.expect_foreign_work();
    backend_.wait_for_foreign_work();
    if (is_timed_) backend_.wait(Lane::compute);
  }

  void launch(Range items) {
    if (plan_.launcher) {
      const std::int64_t step = switches.batching || !task_.is_divisible ? items.size() : 1;
      do {
        plan_.launcher->launch(memory_, {items.first, items.first + step});
        has_launched_ = true;
        items.first += step;
      } while (items.size() > 0);
    } else {
      run_on_cpu(task_, memory_, items);
    }
  }

  void run_whole() {
    const double seconds = phase("run", [&] {
      launch({0, task_.item_count});
      if (is_timed_ || touches_shared_memory_) backend_.wait(Lane::compute);
    });
    if (is_timed_ && !is_standing_in_) observe(plan_.run, seconds);
  }

  void run_alone() {
    if (backend_.state() != DeviceState::ready) phase("start-up", [&] { start_device(backend_); });
    if (plan_.launcher && !plan_.launcher->is_prepared()) {
      is_standing_in_ = try_stand_in(backend_, *plan_.launcher);
      if (!is_standing_in_) phase("compile", [&] { prepare(backend_, *plan_.launcher); });
    }
    gather();
    if (!plan_.overlap) return run_whole();
    const double seconds = phase("copy and run, overlapped", [&] {
      Copier copier(backend_);
      for (Range left{0, task_.item_count}; left.size() > 0;) queue_chunk(copier, left);
      copier.finish();
      if (is_timed_ || touches_shared_memory_) backend_.wait(Lane::compute);
    });
    if (is_timed_ && !is_standing_in_) observe(*plan_.overlap, gather_seconds_ + seconds);
  }

  /// The accelerator takes chunks from the front and the CPU batches from the back, until they
  /// meet. One thread feeds both: it tops up the accelerator's queue between batches.
  void run_divided() {
    std::vector<void*> host_memory;
    for (const Port& port : task_.ports)
      host_memory.push_back(reserve(*port.buffer, cpu_backend()));
    const double item_seconds = core_seconds(task_.load) / static_cast<double>(task_.item_count);
    const auto batch_size =
        thread_count() * static_cast<std::int64_t>(std::max(2.0, kHostBatchSeconds / item_seconds));
    Range left{0, task_.item_count};
    const auto run_batch = [&](std::int64_t size) {
      const Range items{std::max(left.first, left.last - size), left.last};
      run_on_cpu(task_, host_memory, items);
      left.last = items.first;
      host_item_count_ += items.size();
    };
    const auto is_ready = [&] {
      return backend_.state() == DeviceState::ready && plan_.launcher->is_prepared();
    };
    if (plan_.price.seconds() > 0) {
      is_timed_ = false;
      phase("run on the cpu, while the device starts", [&] {
        do {
          run_batch(8 * batch_size);
        } while (left.size() > 0 && !is_ready());
      });
      if (left.size() == 0) return;
    }
    gather();
    const double seconds = phase("copy and run, overlapped, beside the cpu", [&] {
      Copier copier(backend_);
      for (std::deque<Event> in_flight; left.size() > 0;) {
        while (!in_flight.empty() && backend_.has_passed(in_flight.front())) in_flight.pop_front();
        while (in_flight.size() < kMostChunksInFlight && left.size() > 0) {
          queue_chunk(copier, left);
          in_flight.push_back(backend_.mark(Lane::download));
        }
        if (left.size() > 0) run_batch(batch_size);
      }
      copier.finish();
    });
    if (is_timed_) observe(*plan_.overlap, gather_seconds_ + seconds);
  }

  [[nodiscard]] std::int64_t chunk_size() const {
    const auto chunk_count =
        std::min(kMostChunks, static_cast<std::int64_t>(plan_.overlap->size) / kLeastChunkBytes);
    const std::int64_t size =
        std::max(divide_up(task_.item_count, chunk_count), task_.least_launch_items);
    return size > kItemAlignment ? round_up(size, kItemAlignment) : size;
  }

  /// Takes a chunk from the front of `left`, and queues its upload, kernel and download.
  void queue_chunk(Copier& copier, Range& left) {
    // Earlier kernels may still be using the blocks that the pool has just handed out.
    if (left.first == 0) backend_.hold(Lane::upload, backend_.mark(Lane::compute));
    const Range items{left.first, std::min(left.first + chunk_size(), left.last)};
    left.first = items.last;
    copy_chunk(copier, Use::read, items);
    backend_.hold(Lane::compute, backend_.mark(Lane::upload));
    launch(items);
    backend_.hold(Lane::download, backend_.mark(Lane::compute));
    copy_chunk(copier, Use::write, items);
  }

  void copy_chunk(Copier& copier, Use use, Range items) {
    for (std::size_t index = 0; index < memory_.size(); ++index) {
      const Port& port = task_.ports[index];
      if (!chunked_[index] || port.use != use) continue;
      const Range bytes = port.bytes_of(items);
      if (use == Use::read) {
        copier.upload(Lane::upload, port.buffer->host_block(), memory_[index], bytes);
      } else {
        copier.download(Lane::download, port.buffer->host_block(), memory_[index], bytes);
      }
    }
  }

  void commit() {
    const StateLock lock;
    for (std::size_t index = 0; index < memory_.size(); ++index) {
      const Port& port = task_.ports[index];
      Buffer& buffer = *port.buffer;
      if (chunked_[index]) {
        buffer.mark_valid(cpu_backend());
        const bool is_whole = port.use == Use::write ||
                              port.bytes_of({0, task_.item_count}).size() == buffer.size_bytes();
        if (is_whole && host_item_count_ == 0) {
          buffer.mark_valid(backend_);
        } else {
          buffer.drop(backend_);
        }
        ++(port.use == Use::read ? totals.uploads : totals.downloads);
      } else if (port.use != Use::read) {
        buffer.mark_written(host_item_count_ > 0 ? cpu_backend() : backend_);
      }
      buffer.regret_seconds(backend_) = 0;
    }
  }

  /// After a failure, frees what was never filled, and distrusts what a kernel may have changed.
  void discard_doubtful_copies() {
    const StateLock lock;
    for (const Port& port : task_.ports) {
      Buffer& buffer = *port.buffer;
      // A copy that was lost with its device stays, to tell later readers what happened.
      if (buffer.holders().empty() && port.use != Use::write) continue;
      if (!buffer.is_valid_on(backend_) || (has_launched_ && port.use != Use::read)) {
        buffer.drop(backend_);
      }
    }
  }

  const Task& task_;
  const Request& request_;
  Estimate& plan_;
  Backend& backend_;
  bool is_timed_;
  std::vector<Phase>* phases_;
  std::vector<void*> memory_;
  std::vector<bool> chunked_;
  bool touches_shared_memory_ = false;
  bool has_launched_ = false;
  bool is_standing_in_ = false;       ///< Its time says nothing about the kernel's.
  std::int64_t host_item_count_ = 0;  ///< What the CPU did of a divided task.
  double gather_seconds_ = 0;
};

}  // namespace

Overlap overlap_of(const Task& task, const Request& request, const Backend& backend) {
  if (backend.shares_host_memory() || !switches.overlap) return {};
  const StateLock lock;
  Overlap overlap;
  for (const Port& port : task.ports) {
    // An update that failed after some chunks could not be repeated.
    if (port.use == Use::update) return {};
    const bool uploads = is_uploaded_in_chunks(port, backend);
    const bool downloads = is_downloaded_in_chunks(port, task, request);
    if (uploads || downloads) overlap.size_bytes += port.bytes_of({0, task.item_count}).size();
    overlap.uploads |= uploads;
    overlap.downloads |= downloads;
  }
  return overlap.size_bytes >= 2 * kLeastChunkBytes ? overlap : Overlap{};
}

bool can_divide(const Task& task, const Request& request) {
  const StateLock lock;
  return task.is_divisible && std::ranges::all_of(task.ports, [&](const Port& port) {
           return port.use == Use::read ? port.buffer->on_host() != nullptr
                                        : is_downloaded_in_chunks(port, task, request);
         });
}

double execute(const Task& task, const Request& request, Decision& decision, bool is_timed,
               std::vector<Phase>* phases) {
  return Execution(task, request, decision.choice(), is_timed, phases)
      .run(decision.cause == Cause::divided);
}

}  // namespace breakeven::detail
