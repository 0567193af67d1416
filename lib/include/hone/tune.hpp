#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hone/campaign.hpp"
#include "hone/export.hpp"
#include "hone/result.hpp"
#include "hone/strategy.hpp"

namespace hone {

/// The state of a search. Its pointers are good during the callback only.
struct Progress {
    const Tuning* problem = nullptr;  ///< the campaign, variables, device and space; no results yet
    std::size_t done = 0;             ///< evaluated or reused
    std::size_t reused = 0;
    std::size_t failed = 0;
    std::optional<std::uint64_t> budget;
    std::optional<double> remaining_ms;
    const Result* latest = nullptr;  ///< null when only time has passed
    const Result* best = nullptr;
    bool is_racing = false;
};

/// What is not set here comes from the campaign. Callbacks run on the calling thread.
struct TuneOptions {
    /// An index, "gpu", "cpu", part of a name, several of those with commas, or "all". By default
    /// $HONE_DEVICE for OpenCL, else the strongest GPU, else the first device. The kernels' language decides
    /// which back end's devices are meant.
    std::string device{};
    /// By default $HONE_DB, else hone.db. ":memory:" keeps nothing.
    std::filesystem::path database{};
    std::string label{};  ///< names this run in the database, for `hone compare`

    std::string strategy{};
    Named<Value> strategy_options{};
    StrategyFactory custom_strategy{};
    std::optional<std::uint64_t> seed{};
    std::optional<std::uint64_t> max_evals{};  ///< either of these two replaces both of the campaign's
    std::optional<double> fraction{};          ///< of the space, rounded up
    std::optional<double> time_limit_seconds{};
    std::optional<double> target{};               ///< stop once the first objective is this good
    std::vector<std::filesystem::path> priors{};  ///< results from other devices or sizes

    std::optional<std::uint64_t> jobs{};  ///< compile workers; by default from cores and memory
    bool fresh = false;                   ///< measure again what the database holds
    bool retry_failed = false;
    std::filesystem::path workspace{};  ///< if given, the arrays of wrong results are saved under it
    bool sanitize = false;              ///< run the winner under Oclgrind
    Variables sanitize_variables{};     ///< its size there; found by halving if empty

    std::function<void(const Progress&)> on_progress{};
    std::function<void(const std::string&)> on_notice{};
    /// Called as each problem ends, also when a MachineError is about to be thrown.
    std::function<void(const Tuning&)> on_finished{};
    /// Asked many times a second. Once it is true, the search returns what it has.
    std::function<bool()> is_cancelled{};

    /// In place of the campaign's own. A variable that one leaves out is as in the campaign.
    std::vector<Variables> sizes{};

    std::optional<std::uint64_t> patience{};  ///< stop after this many results without a gain of 1%
};

/// Searches one problem on one model of device. Each result is stored as it arrives.
[[nodiscard]] HONE_API Tuning tune(const Campaign& campaign, const TuneOptions& options = {});

/// Searches each problem of a sweep on each model of device that is chosen. A size that no configuration
/// fits gives a Tuning with no results, `space.valid` 0 and the reason in `notices`. If none fits, it throws.
[[nodiscard]] HONE_API std::vector<Tuning> tune_all(const Campaign& campaign,
                                                    const TuneOptions& options = {});

/// Checks, times and stores exactly these configurations, and gives their results in the same order, short of
/// any that a cancellation cut off. A parameter that one leaves out takes its default.
[[nodiscard]] HONE_API std::vector<Result> evaluate(const Campaign& campaign,
                                                    const std::vector<Configuration>& configs,
                                                    const TuneOptions& options = {});

struct RunOptions {
    std::string device{};  ///< these four are as in TuneOptions
    std::filesystem::path database{};
    std::optional<std::uint64_t> seed{};
    std::filesystem::path workspace{};

    /// A parameter left out takes its default. If empty: the best that is stored, else the defaults.
    Configuration config{};
    std::vector<std::string> outputs{};  ///< the arguments to bring back
    std::function<bool()> is_cancelled{};
    std::function<void(const std::string&)> on_notice{};
};

/// Checks and times one configuration. It stores nothing.
[[nodiscard]] HONE_API Tuning run(const Campaign& campaign, const RunOptions& options = {});

/// The functions above, with worker processes and builds that last from one call to the next, which saves
/// opening the device again. They are replaced when the device, `jobs` or the campaign's observers change,
/// and end with the session. Only one thread may use it at a time.
class HONE_API Session {
public:
    Session();
    Session(Session&& other) noexcept;
    Session& operator=(Session&& other) noexcept;
    ~Session();

    [[nodiscard]] Tuning tune(const Campaign& campaign, const TuneOptions& options = {});
    [[nodiscard]] std::vector<Tuning> tune_all(const Campaign& campaign, const TuneOptions& options = {});
    [[nodiscard]] std::vector<Result> evaluate(const Campaign& campaign,
                                               const std::vector<Configuration>& configs,
                                               const TuneOptions& options = {});
    [[nodiscard]] Tuning run(const Campaign& campaign, const RunOptions& options = {});

private:
    struct State;
    State& state();

    std::unique_ptr<State> state_;
};

struct Checked {
    Variables variables;
    SpaceSize space;      ///< `valid` is 0 at a size of a sweep that no configuration fits
    double build_ms = 0;  ///< what counting the space took
    bool has_kernels = false;
    std::vector<std::string> notices{};  ///< why nothing fits, or which keys have no effect
};

/// Validates each problem of a campaign and counts its space. It runs nothing, and looks for a device only if
/// the campaign reads its limits.
[[nodiscard]] HONE_API std::vector<Checked> check(const Campaign& campaign, const std::string& device = {});

/// The devices that a selector, as in TuneOptions::device, stands for.
[[nodiscard]] HONE_API std::vector<Device> select_devices(const std::vector<Device>& devices,
                                                          const std::string& selector);

}  // namespace hone
