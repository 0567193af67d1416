#pragma once

#include <filesystem>
#include <functional>
#include <list>
#include <mutex>

#include "runtime/guesses.hpp"

namespace hone::detail {

/// Throws InputError on a bad variable, or if `forced` names a parameter that the routine lacks.
[[nodiscard]] DispatchRequest request_for(const RoutineKind& kind, const Variables& variables,
                                          const Device& device, const Configuration& forced = {});

/// Decides which stored winner applies. Safe across threads, and cheap to copy.
class Dispatcher {
public:
    /// Of equally fitting `entries`, the later wins. `routine` is null if the kernel is a campaign's own.
    explicit Dispatcher(std::vector<WinnerEntry> entries, const RoutineKind* routine = nullptr,
                        std::string missing_database = {});

    /// With the routine's shipped winners, then those of a database or winners file. An empty path stands for
    /// the default database, and one that does not exist holds none.
    [[nodiscard]] static Dispatcher open(const std::filesystem::path& database,
                                         const RoutineKind* routine = nullptr);

    /// All of the request's Guesses.
    [[nodiscard]] std::vector<Guess> rank(const DispatchRequest& request) const;

    /// What to try, in order: a few winners that are valid here, then the defaults and the fallback. Throws
    /// InputError if the forced values leave nothing valid.
    [[nodiscard]] std::vector<Choice> choices(const DispatchRequest& request) const;

    /// Gives `take` each choice, with its plan, that tuning did not find wrong here, until it takes one. It
    /// refuses one by throwing Error, as when that does not build. The last refusal is thrown on.
    [[nodiscard]] Choice dispatch(const DispatchRequest& request,
                                  const std::function<void(const Configuration&, Plan)>& take) const;

private:
    struct State {
        std::vector<WinnerEntry> entries;
        const RoutineKind* routine = nullptr;
        std::string missing_database;
        std::mutex mutex;
        std::list<Standings> standings;  ///< for each kernel and device that was asked about
    };

    [[nodiscard]] const Standings& standings_for(const DispatchRequest& request) const;

    std::shared_ptr<State> state_;
};

[[noreturn]] void refuse_forced(const Device& device, std::string_view reason);

}  // namespace hone::detail
