#pragma once

#include <filesystem>
#include <functional>

#include "plan/recording.hpp"
#include "results/store/store.hpp"
#include "search/strategies/strategy.hpp"

namespace hone::detail {

using Notify = std::function<void(const std::string&)>;

/// Results of the same kernel on other devices or at other sizes, for a warm start.
class PriorSources {
public:
    /// Reads the files at once, so that a bad one is refused before anything runs.
    explicit PriorSources(const std::vector<std::filesystem::path>& files);

    /// Those of the files, and the few problems of the store with the same source or name that are nearest in
    /// size.
    [[nodiscard]] std::vector<Prior> gather(const Problem& problem, const Store& store,
                                            const Notify& notify) const;

private:
    std::vector<std::pair<std::string, Recording>> recordings_;  ///< with the file's name
};

}  // namespace hone::detail
