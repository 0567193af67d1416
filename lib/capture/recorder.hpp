#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/os/command.hpp"
#include "capture/record.hpp"

namespace hone::detail {

/// Runs programs with the driver of tools/capture in place of the machine's, and owns what that records.
class Recorder {
public:
    /// Keeps its files under `folder`, in folders whose names start with a dot.
    Recorder(const std::filesystem::path& folder, const CaptureSettings& settings);
    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;
    ~Recorder();

    [[nodiscard]] Exit run(const std::vector<std::string>& command, bool sends_output_to_error) const;
    [[nodiscard]] const std::filesystem::path& records() const { return records_; }

private:
    std::filesystem::path vendors_;
    std::filesystem::path records_;
};

}  // namespace hone::detail
