#include "runtime/purchases.hpp"

#include <map>

#include "breakeven/errors.hpp"
#include "core/profiler.hpp"
#include "core/system.hpp"
#include "devices/registry.hpp"
#include "runtime/cost_model.hpp"
#include "runtime/stand_in.hpp"
#include "runtime/worker.hpp"

namespace breakeven::detail {
namespace {

/// Buying in the background takes one core's time and not the user's, so it pays well before the
/// losses reach the price.
constexpr double kShareLostBeforeBuying = 0.125;
/// The cause of a failure, such as a full device, may pass.
constexpr double kSecondsBeforeRetrying = 30;
constexpr std::size_t kMostAccounts = 4096;

enum class Progress : std::uint8_t { wanted, ordered, failed };

struct Account {
  double lost_seconds = 0;
  double stand_in_seconds = 0;  ///< Lost by running unprepared.
  double prior_seconds = 0;
  int generation = fork_generation();
  std::atomic<Progress> progress{Progress::wanted};
  std::string failure;  ///< Set, like its time, before `progress` says so.
  double failed_at_seconds = 0;

  [[nodiscard]] bool is_stale() const {
    return generation != fork_generation() ||
           (progress == Progress::failed &&
            now_seconds() > failed_at_seconds + kSecondsBeforeRetrying);
  }
};

constinit std::atomic<int> open_order_count{0};

using Accounts = std::map<std::pair<const Backend*, std::uint64_t>, std::shared_ptr<Account>>;

Accounts& accounts() {
  static Accounts& all = *new Accounts;
  return all;
}

/// Until a device has started, the losses of all tasks go to one account.
const std::shared_ptr<Account>& account_for(const Backend& backend, const Launcher& launcher) {
  if (accounts().size() > kMostAccounts) accounts().clear();
  auto& account =
      accounts()[{&backend, backend.state() == DeviceState::ready ? launcher.key() : 0}];
  if (!account || account->is_stale()) {
    account = std::make_shared<Account>();
    account->prior_seconds = launcher.preparation_seconds();
  }
  return account;
}

/// A device's own timings are loaded only once it has started, so this one is kept with the host's.
Activity starting(const Backend& backend) {
  const bool is_timed = backend.id().kind() != DeviceKind::simulated;
  return {is_timed ? &cpu_backend() : &backend, "start",
          static_cast<std::uint64_t>(backend.id().kind()), 1, backend.priors().start_seconds};
}

Activity preparing(const Backend& backend, double prior_seconds) {
  return {&backend, "prepare", 0, prior_seconds * 1e3, prior_seconds};
}

void run_preparation(const Backend& backend, const std::function<void()>& preparation,
                     Account& account) {
  const double start_seconds = now_seconds();
  try {
    preparation();
  } catch (const std::exception& error) {
    account.failure = error.what();
    account.failed_at_seconds = now_seconds();
    account.progress = Progress::failed;
    throw;
  }
  observe(preparing(backend, account.prior_seconds), now_seconds() - start_seconds);
}

Price full_price(Backend& backend, const Account& account) {
  const bool has_started = backend.state() == DeviceState::ready;
  const Progress progress = account.progress;
  return {has_started ? 0 : predict_seconds(starting(backend)),
          predict_seconds(preparing(backend, account.prior_seconds)), progress == Progress::ordered,
          progress == Progress::failed ? account.failure : ""};
}

/// Returns what the launcher's stand-in would lose; nothing if it has none, or waiting is better.
std::optional<double> stand_in_seconds(const Launcher& launcher, const Account& account,
                                       const Price& price) {
  const auto* with_stand_in = dynamic_cast<const LauncherWithStandIn*>(&launcher);
  if (with_stand_in == nullptr || !price.failure.empty()) return {};
  const std::optional<double> seconds = with_stand_in->stand_in_seconds();
  return seconds && account.stand_in_seconds + *seconds < price.seconds() ? seconds : std::nullopt;
}

void order(Backend& backend, const Launcher& launcher, const std::shared_ptr<Account>& account) {
  auto job = [&backend, account, preparation = launcher.preparation()] {
    try {
      const ProfilerRange range("start and compile, in the background");
      start_device(backend);
      run_preparation(backend, preparation, *account);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): kept where it happened.
    }
    --open_order_count;
  };
  account->progress = Progress::ordered;
  ++open_order_count;
  try {
    purchase_worker().post(std::move(job));
  } catch (const OSError&) {
    account->progress = Progress::wanted;
    --open_order_count;
  }
}

}  // namespace

Price price_of(Backend& backend, const Launcher& launcher) {
  if (backend.state() == DeviceState::ready && launcher.is_prepared()) return {};
  const Account& account = *account_for(backend, launcher);
  Price price = full_price(backend, account);
  if (const auto seconds = stand_in_seconds(launcher, account, price)) {
    price.preparation_seconds = *seconds;
    price.is_for_stand_in = true;
  }
  return price;
}

bool note_loss(Backend& backend, const Launcher& launcher, double lost_seconds) {
  const std::shared_ptr<Account> account = account_for(backend, launcher);
  const Price price = full_price(backend, *account);
  account->lost_seconds += lost_seconds;
  if (price.is_ordered) return true;
  if (account->lost_seconds < kShareLostBeforeBuying * price.seconds()) return false;
  order(backend, launcher, account);
  return account->progress == Progress::ordered;
}

bool try_stand_in(Backend& backend, const Launcher& launcher) {
  const std::shared_ptr<Account> account = account_for(backend, launcher);
  const auto seconds = stand_in_seconds(launcher, *account, full_price(backend, *account));
  if (!seconds) return false;
  account->stand_in_seconds += *seconds;
  // Exit and `fork` wait for orders, so they must not pile up. The next use asks again.
  if (account->progress == Progress::wanted && open_order_count == 0) {
    order(backend, launcher, account);
  }
  return true;
}

void start_device(Backend& backend) {
  const bool is_first = backend.state() == DeviceState::idle;
  const double start_seconds = now_seconds();
  backend.start();
  if (is_first) observe(starting(backend), now_seconds() - start_seconds);
}

void prepare(Backend& backend, const Launcher& launcher) {
  // Waiting for an order is quicker than starting over, and leaves the account one writer.
  const std::shared_ptr<Account> account = account_for(backend, launcher);
  if (account->progress == Progress::ordered) purchase_worker().drain();
  if (!launcher.is_prepared()) run_preparation(backend, launcher.preparation(), *account);
}

void reset_purchases() {
  purchase_worker().drain();
  accounts().clear();
}

}  // namespace breakeven::detail
