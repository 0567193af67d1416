#pragma once

#include <deque>

#include "backend/backend.hpp"
#include "evaluate/worker/messages.hpp"

namespace hone::detail {

/// Loads what compile workers built. The parts of a merged build come one after another, so it keeps the last
/// few.
class ModuleLoader {
public:
    explicit ModuleLoader(const Backend& backend) : backend_(backend) {}

    [[nodiscard]] BuildResult load(const Program& program, const Compiled& compiled);

private:
    [[nodiscard]] std::shared_ptr<const Module> load_whole(const MergedBuild& whole);

    const Backend& backend_;
    std::deque<std::pair<std::string, std::shared_ptr<const Module>>> merged_;  ///< by key, the newest first
};

}  // namespace hone::detail
