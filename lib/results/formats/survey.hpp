#pragma once

#include <cstdint>
#include <unordered_set>
#include <vector>

#include "base/wire.hpp"
#include "results/formats/readers.hpp"
#include "results/formats/recording_file.hpp"

namespace hone::detail {

/// Holds a problem's results, packed, and learns what only all of them tell.
class Survey {
public:
    MeasuredNames names;

    explicit Survey(const Recording& header);

    /// Its values will have the spelling that they first had: NumPy turns 1, 1.0 and true into each other
    /// between a file's header and its records.
    void add(const RecordedResult& entry);

    [[nodiscard]] std::size_t size() const { return hashes_.size(); }

    /// The last result of each configuration, with its costs, and the header with the parameters' values and
    /// the metrics' names. An objective that no result has is left out, or is an InputError if the user chose
    /// it.
    [[nodiscard]] RecordingStream finish(Recording header, bool has_chosen_objectives) &&;

private:
    struct Column {
        Parameter parameter;
        std::size_t declared_count = 0;
        ValueIndex places;

        std::uint32_t place_of(const Value& value);
    };

    void visit_last(const std::vector<Objective>& objectives, const RecordingStream::Visit& visit) const;

    std::vector<Column> columns_;
    std::vector<std::uint32_t> places_;  ///< of each configuration's values, one after the other
    wire::Writer writer_;
    std::vector<Bytes> packed_;  ///< the rest of each result, in blocks, so that growing copies nothing
    std::vector<std::pair<std::uint64_t, std::size_t>> hashes_;  ///< of each configuration, with its place
    std::vector<bool> is_repeated_;
    std::vector<std::string> metric_names_;
    std::unordered_set<std::string> known_metrics_;
};

/// What the user is told where `is_direction_guessed`.
[[nodiscard]] std::string direction_notice(const Objective& objective);

/// Makes a record a failure if nothing real was measured, and moves what a failure measured to its other
/// fields. Returns what is odd about its times, as words that follow "3 records have", or nothing.
std::string_view judge_record(FileRecord& record, const Reader& reader);

}  // namespace hone::detail
