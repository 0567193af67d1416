#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "hone/choice.hpp"
#include "plan/routine.hpp"
#include "results/store/winner.hpp"

namespace hone::detail {

/// A kernel that is to run at one size on one device.
struct DispatchRequest {
    std::string name;
    Variables variables;
    Device device;
    std::shared_ptr<const Dispatchable> kernel;
    Configuration forced{};    ///< values in place of those that would be chosen
    Configuration required{};  ///< likewise, but because the caller's memory allows no others
};

/// The problem must outlive it.
[[nodiscard]] DispatchRequest request_for(const Problem& problem);

/// Throws InputError on a bad variable, or if `forced` names a parameter that the routine lacks.
[[nodiscard]] DispatchRequest request_for(const RoutineKind& kind, const Variables& variables,
                                          const Device& device, const Configuration& forced = {});

/// Decides which stored winner applies. Immutable, and so safe across threads.
class Dispatcher {
public:
    /// Of equally fitting `entries`, the later wins. `routine` is null if the kernel is a campaign's own.
    explicit Dispatcher(std::vector<WinnerEntry> entries, const RoutineKind* routine = nullptr)
        : entries_(std::move(entries)), routine_(routine)
    {
    }

    /// With the routine's shipped winners, then those of a database or winners file. An empty path stands for
    /// the default database, and one that does not exist holds none.
    [[nodiscard]] static Dispatcher open(const std::filesystem::path& database,
                                         const RoutineKind* routine = nullptr);

    struct Guess {
        const WinnerEntry* entry = nullptr;
        Match match = Match::exact;
    };

    /// The entries that say something about the request, the most fitting first: by Match, then by device
    /// (this model, this vendor, any), then by size. A kernel's own `distance_to` goes before all but
    /// Match::outdated.
    [[nodiscard]] std::vector<Guess> rank(const DispatchRequest& request) const;

    /// What to try, in order: a few winners that are valid here, then the kernel's fallbacks. Throws
    /// InputError if the forced values leave nothing valid.
    [[nodiscard]] std::vector<Choice> choices(const DispatchRequest& request) const
    {
        return choices_among(rank(request), request);
    }

    /// Gives `take` each choice, with its plan, that tuning did not find wrong here, until it takes one. It
    /// refuses one by throwing Error, as when that does not build. The last refusal is thrown on.
    [[nodiscard]] Choice dispatch(const DispatchRequest& request,
                                  const std::function<void(const Configuration&, Plan)>& take) const;

private:
    [[nodiscard]] std::vector<Choice> choices_among(const std::vector<Guess>& guesses,
                                                    const DispatchRequest& request) const;

    std::vector<WinnerEntry> entries_;
    const RoutineKind* routine_;
    std::string missing_database_;
};

/// The sum of |log(a / b)| over the variables. Text, a flag or a rank that differs outweighs any size.
[[nodiscard]] double size_distance(const Variables& left, const Variables& right);

[[noreturn]] void refuse_forced(const Device& device, std::string_view reason);

}  // namespace hone::detail
