#pragma once

#include <atomic>
#include <map>
#include <span>

#include "hone/choice.hpp"
#include "plan/size_point.hpp"
#include "results/store/winner.hpp"
#include "runtime/dispatch_request.hpp"
#include "space/expr/expression.hpp"

namespace hone::detail {

/// The stored entries that say something about one kernel on one device, with all that no size changes worked
/// out. Safe across threads.
class Standings {
public:
    /// `entries` and `routine`, which is null for a campaign's own kernel, must outlive it.
    Standings(std::span<const WinnerEntry> entries, const RoutineKind* routine, std::string name,
              Device device);

    [[nodiscard]] bool serves(const DispatchRequest& request) const;

    struct Standing {
        const WinnerEntry* entry = nullptr;
        SizePoint size;
        std::vector<double> coordinates{};  ///< as the routine gives them
        bool is_same_model = false;
        bool is_same_vendor = false;
        std::size_t config_number = 0;  ///< equal for equal winners
        std::size_t place_in_rule = 0;
        std::string title{};  ///< "block=64, the best of scale (n=1024) on NVIDIA H200"
    };

private:
    friend class Guesses;

    enum class Currency : std::uint8_t { unknown, outdated, same_source, same_launch };

    [[nodiscard]] bool is_current(std::size_t index, const DispatchRequest& request,
                                  bool compares_launch) const;
    [[nodiscard]] Currency currency_of(const WinnerEntry& entry) const;

    const RoutineKind* routine_;
    std::string name_;
    Device device_;
    std::vector<Standing> standings_;  ///< the nearest device first, and then the latest entry
    mutable std::vector<std::atomic<Currency>> currencies_;  ///< of a routine's, found when first needed
    std::map<const SelectionRule*, Expression> rules_;
};

struct Guess {
    const WinnerEntry* entry = nullptr;
    Match match = Match::exact;
    bool is_by_rule = false;
    const Standings::Standing* standing = nullptr;
};

/// The entries that say something about a request, the most fitting first: by Match, then by device (this
/// model, this vendor, any), then by size. A routine's own coordinates go before all but Match::outdated.
/// Where the nearest entry has a rule, that orders the entries that share it.
///
/// Most requests take the first, so the rest are put in order only when they are asked for.
class Guesses {
public:
    /// Both must outlive it.
    Guesses(const Standings& standings, const DispatchRequest& request);

    [[nodiscard]] std::optional<Guess> next();

    /// The last tuning of this very kernel, size and model of device. Null if there was none.
    [[nodiscard]] const WinnerEntry* exact_entry() const { return exact_entry_; }

private:
    struct Place {
        double distance = 0;
        Match match = Match::exact;
        bool is_other_vendor = false;
        double size_distance = 0;
        std::size_t index = 0;
        bool is_by_rule = false;

        auto operator<=>(const Place&) const = default;
    };

    [[nodiscard]] std::optional<Place> next_place();
    void apply_rule(const SelectionRule& rule);
    [[nodiscard]] bool can_learn_from(const WinnerEntry& entry) const;

    const Standings& standings_;
    const DispatchRequest& request_;
    std::vector<Place> heap_;
    std::vector<Place> by_rule_;  ///< the next last
    std::vector<Place> outdated_;
    std::size_t outdated_given_ = 0;
    bool has_applied_rule_ = false;
    const WinnerEntry* exact_entry_ = nullptr;
};

}  // namespace hone::detail
