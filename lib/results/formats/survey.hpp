#pragma once

#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "results/formats/readers.hpp"

namespace hone::detail {

/// Learns from one pass over a problem's results what only all of them tell, in a few bytes for each.
class Survey {
public:
    explicit Survey(const Recording& header);

    /// Gives the entry's values the spelling that they first had: NumPy turns 1, 1.0 and true into each other
    /// between a file's header and its records.
    void add(RecordedResult& entry);

    /// Fills in the parameters' values and the metrics' names, and says what was repeated.
    void finish(Recording& header);

    /// After `finish`: whether the entry that was added at this place is the last of its configuration.
    [[nodiscard]] bool counts(std::size_t place) const { return !is_repeated_[place]; }
    [[nodiscard]] std::size_t size() const { return size_; }

    /// Does to a second reading of an entry what `add` did to the first.
    void respell(Configuration& config);

private:
    struct Column {
        Parameter parameter;
        std::size_t declared_count = 0;
        std::unordered_map<Value, std::uint32_t, ValueHash> places;

        std::uint32_t place_of(const Value& value);
    };

    std::vector<Column> columns_;
    std::vector<std::uint32_t> places_;                          ///< of the latest configuration's values
    std::vector<std::pair<std::uint64_t, std::size_t>> hashes_;  ///< of each configuration, with its place
    std::vector<bool> is_repeated_;
    std::size_t size_ = 0;
    std::vector<std::string> metric_names_;
    std::unordered_set<std::string> known_metrics_;
};

/// Leaves out, with a notice, the objectives that no result has. If none is left, it is the time.
void drop_missing_objectives(const MeasuredNames& names, Recording& header);

/// Keeps the last result of each configuration, and fills in parameter values, metric names and costs.
void settle(Recording& recording);

/// What the user is told where `is_direction_guessed`.
[[nodiscard]] std::string direction_notice(const Objective& objective);

/// Makes a record a failure if nothing real was measured, and moves what a failure measured to its other
/// fields. Returns what is odd about its times, as words that follow "3 records have", or nothing.
std::string_view judge_record(FileRecord& record, const Reader& reader);

}  // namespace hone::detail
