#pragma once

#include <deque>
#include <memory>
#include <string>
#include <unordered_map>

#include "evaluate/worker/messages.hpp"

namespace hone::detail {

/// One program's build, shared by every job that needs it.
struct SharedBuild {
    bool is_done = false;
    Outcome outcome;  ///< why it failed, and what it cost until the first job takes that on
    Compiled compiled;
    std::string family;  ///< of the order that started it

    /// A merged build holds only the kernels that its family launches.
    [[nodiscard]] bool serves(const std::string& other_family) const
    {
        return (is_done ? !compiled.part : family.empty()) || family == other_family;
    }
};

/// Recent builds by program, so that configurations with equal programs build once. It is bounded: an older
/// program comes back from the driver's own cache. Not safe across threads.
class BuildCache {
public:
    /// The program's build, and whether it is new and so must be started.
    [[nodiscard]] std::pair<std::shared_ptr<SharedBuild>, bool> find_or_add(const std::string& key);

    /// Counts a finished build's size, and lets the oldest go.
    void account_for(const std::string& key);

    void forget_unfinished();
    void forget_failed();

private:
    static constexpr std::size_t max_bytes = 16 << 20;
    static constexpr std::size_t max_builds = 1024;

    std::unordered_map<std::string, std::shared_ptr<SharedBuild>> builds_;
    std::deque<std::pair<std::string, std::size_t>> finished_;
    std::size_t bytes_ = 0;
};

}  // namespace hone::detail
