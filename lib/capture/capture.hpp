#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "capture/profile.hpp"
#include "evaluate/pool/describer.hpp"

namespace hone::detail {

/// What became of one kernel.
struct CapturedKernel {
    enum class Status : std::uint8_t { not_selected, not_captured, not_reproduced, reproduced };

    Status status = Status::not_selected;
    std::filesystem::path campaign;  ///< empty unless it was captured
    std::string message;             ///< why it was not captured, or how the replay differed
    std::vector<std::string> remarks;
};

/// Turns recorded launches into campaigns, and replays each.
class CampaignWriter {
public:
    struct Options {
        std::filesystem::path folder;
        std::filesystem::path scratch;  ///< on the same disk
        std::string command;            ///< as the user would type it
        std::vector<Device> devices;
        std::function<bool()> is_cancelled;
    };

    explicit CampaignWriter(Options options) : options_(std::move(options)) {}

    /// A failure is a status. Throws Abandoned once it is cancelled.
    [[nodiscard]] CapturedKernel write(const KernelProfile& profile);

private:
    struct Workers {
        Describer describer;
        std::unique_ptr<Evaluator> pool;

        Workers(const Device& device, const std::function<bool()>& is_cancelled);
    };

    [[nodiscard]] const Device& device_for(const KernelRecord& kernel, CapturedKernel& captured) const;
    [[nodiscard]] std::string claim_name(const std::string& kernel, CapturedKernel& captured);
    void write_campaign(const KernelProfile& profile, const Device& device, CapturedKernel& captured);
    [[nodiscard]] Outcome replay(const std::filesystem::path& campaign, const Device& device);
    [[nodiscard]] Workers& workers_for(const Device& device);

    Options options_;
    std::map<int, Workers> workers_;  ///< by device
    std::set<std::string> names_;     ///< of the folders that are written, or must be kept
};

}  // namespace hone::detail
