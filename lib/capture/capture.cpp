#include "capture/capture.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/os/file.hpp"
#include "base/text.hpp"
#include "campaign/campaign.hpp"
#include "capture/draft.hpp"
#include "evaluate/pool/default_check.hpp"
#include "evaluate/pool/pool.hpp"
#include "hone/tune.hpp"
#include "results/report/analysis.hpp"

namespace hone::detail {
namespace {

namespace fs = std::filesystem;

/// In a kernel's folder, the digest of all else in it as it was written.
constexpr const char* digest_file = ".digest";

std::string digest_of_folder(const fs::path& folder)
{
    std::set<std::string> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder))
        if (entry.path().filename() != digest_file)
            files.insert(entry.path().lexically_relative(folder).string() +
                         (entry.is_regular_file() ? digest(read_file(entry)) : ""));
    return digest(join(vector_of(files), "\n"));
}

bool holds_users_work(const fs::path& folder)
{
    return exists(symlink_status(folder)) &&
           (!exists(folder / digest_file) || read_file(folder / digest_file) != digest_of_folder(folder));
}

std::string explain_difference(const Outcome& outcome, const ProgramRecord& program)
{
    if (outcome.status != Status::incorrect)
        return fmt::format("{}: {}", to_string(outcome.status), placed_headline_of(outcome.message));
    const bool has_atomics = std::ranges::any_of(program.sources, [](const std::string& source) {
        return contains(source, "atomic_") || contains(source, "atom_");
    });
    return fmt::format("{}\n{} Under verify, 'unordered', 'ignore' or a tolerance can allow for that.",
                       trim(outcome.message),
                       has_atomics ? "Its source has atomics, whose order varies."
                                   : "It may have a race, or read memory that nothing has set.");
}

}  // namespace

CampaignWriter::Workers::Workers(const Device& device, const std::function<bool()>& is_cancelled)
    : describer(device, is_cancelled), pool(make_pool({.devices = {device}, .compilers = 1}))
{
}

CampaignWriter::Workers& CampaignWriter::workers_for(const Device& device)
{
    return workers_.try_emplace(device.index, device, options_.is_cancelled).first->second;
}

const Device& CampaignWriter::device_for(const KernelRecord& kernel, CapturedKernel& captured) const
{
    const std::vector<Device>& devices = options_.devices;
    const auto same = std::ranges::find_if(devices, [&](const Device& device) {
        return trim(device.name) == trim(kernel.device) && trim(device.platform) == trim(kernel.platform);
    });
    if (same != devices.end())
        return *same;
    const Device& other = devices.at(select_devices(devices, "").at(0).index);
    captured.remarks.push_back(fmt::format("it ran on {}, which Hone does not see, so it was replayed on {}",
                                           kernel.device, other.name));
    return other;
}

std::string CampaignWriter::claim_name(const std::string& kernel, CapturedKernel& captured)
{
    for (int number = 1;; ++number) {
        std::string name = number == 1 ? kernel : fmt::format("{}-{}", kernel, number);
        if (!names_.insert(name).second)
            continue;
        if (!holds_users_work(options_.folder / name))
            return name;
        captured.remarks.push_back(
            fmt::format("{} has changes of yours, and is left as it is", (options_.folder / name).string()));
    }
}

void CampaignWriter::write_campaign(const KernelProfile& profile, const Device& device,
                                    CapturedKernel& captured)
{
    const fs::path scratch = options_.scratch / "draft";
    remove_all(scratch);
    CampaignDraft draft(profile, device, scratch);
    draft.add_sources();
    const ProgramDescription description =
        workers_for(device).describer.describe(draft.program(), profile.kernel.name);
    if (description.build_error)
        throw InputError("its source does not build by itself: " +
                         placed_headline_of(*description.build_error));
    draft.add_geometry(description);
    draft.add_arguments(description);
    remove_all(profile.data);

    const std::string name = claim_name(profile.kernel.name, captured);
    write_file(scratch / "campaign.yaml", draft.text(name, options_.command));
    write_file(scratch / digest_file, digest_of_folder(scratch));
    remove_all(options_.folder / name);
    rename(scratch, options_.folder / name);
    captured.campaign = options_.folder / name / "campaign.yaml";
    std::ranges::copy(draft.remarks(), std::back_inserter(captured.remarks));
}

Outcome CampaignWriter::replay(const fs::path& campaign, const Device& device)
{
    const CampaignFile file = CampaignFile::parse(read_file(campaign), campaign);
    return check_default(file.bind({}, device, 0), file.measure(), *workers_for(device).pool,
                         options_.is_cancelled);
}

CapturedKernel CampaignWriter::write(const KernelProfile& profile)
{
    using Status = CapturedKernel::Status;
    if (!profile.launch)
        return {.status = profile.refusal.empty() ? Status::not_selected : Status::not_captured,
                .message = profile.refusal};
    CapturedKernel captured{.status = Status::not_captured};
    try {
        const Device& device = device_for(profile.kernel, captured);
        write_campaign(profile, device, captured);
        captured.status = Status::not_reproduced;
        if (const Outcome outcome = replay(captured.campaign, device); outcome.is_ok())
            captured.status = Status::reproduced;
        else
            captured.message = explain_difference(outcome, profile.kernel.program);
    } catch (const std::runtime_error& error) {
        captured.message = error.what();
        // A pool that has thrown takes no more jobs.
        if (captured.status == Status::not_reproduced)
            workers_.clear();
    }
    return captured;
}

}  // namespace hone::detail
