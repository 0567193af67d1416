#pragma once

#include <span>
#include <vector>

#include "capture/dispatch.hpp"
#include "capture/record.hpp"
#include "capture/tally.hpp"

namespace hone::capture {

/// One launch's arguments, and its memory before and after. Its reads are enqueued around the launch and
/// never waited for, since the launch may depend on something that the program has yet to do.
class Snapshot {
public:
    /// `launch` has only its sizes. Throws Refusal.
    Snapshot(Tally& tally, cl_command_queue queue, cl_kernel kernel, detail::LaunchRecord launch);
    Snapshot(const Snapshot&) = delete;
    Snapshot& operator=(const Snapshot&) = delete;
    /// Only once it `is_finished`, since the reads write to it.
    ~Snapshot();

    /// Each enqueues reads that follow `after`.
    void read_before(std::span<const cl_event> after);
    void read_after(cl_event launch);
    /// Those of the reads so far, and of the launch.
    [[nodiscard]] std::span<const cl_event> events() const { return events_; }

    [[nodiscard]] bool is_finished() const;
    /// Writes the record, or why there is none.
    void save();

private:
    struct Content {
        cl_mem memory = nullptr;
        bool is_hidden_from_host = false;
        std::string_view channels;  ///< of an image, in their order in memory
        detail::Bytes before;
        detail::Bytes after;
    };

    std::size_t add_memory(cl_mem memory);
    void read(std::size_t index, detail::Bytes& target, std::span<const cl_event> after);
    void write_files();

    Tally& tally_;
    cl_command_queue queue_;
    detail::LaunchRecord launch_;
    std::vector<Content> contents_;  ///< of each of the launch's memories
    std::vector<cl_event> events_;
    std::uint64_t size_bytes_ = 0;
    bool is_launched_ = false;
    cl_int read_error_ = CL_SUCCESS;
};

[[nodiscard]] std::uint64_t item_count(std::span<const std::size_t> global);

}  // namespace hone::capture
