#include "capture/capture.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/os/system.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "base/vector_of.hpp"
#include "capture/recorder.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"

// Standard output is the program's alone, so all but the document of --json goes to standard error.

namespace hone::cli {
namespace {

using detail::CapturedKernel;
using detail::KernelProfile;

struct CaptureFlags {
    std::vector<std::string> command;
    std::string folder = "hone-capture";
    std::vector<std::string> kernels;
    std::optional<std::uint64_t> max_mib;
    bool json = false;
    bool quiet = false;
};

std::string shell_word(const std::string& word)
{
    const auto is_plain = [](char letter) {
        return detail::is_word_letter(letter) || detail::contains("-./=:,+@", {&letter, 1});
    };
    return !word.empty() && std::ranges::all_of(word, is_plain)
               ? word
               : "'" + detail::join(detail::split(word, '\''), "'\\''") + "'";
}

double share_of(const KernelProfile& profile, const std::vector<KernelProfile>& all)
{
    const double total_ms = std::transform_reduce(all.begin(), all.end(), 0.0, std::plus(),
                                                  [](const KernelProfile& each) { return each.time_ms; });
    return total_ms > 0 ? profile.time_ms / total_ms : 0;
}

std::string profile_table(const std::vector<KernelProfile>& profiles)
{
    const bool has_several_devices = std::ranges::any_of(profiles, [&](const KernelProfile& profile) {
        return profile.kernel.device != profiles[0].kernel.device;
    });
    std::vector<std::vector<std::string>> rows{{"share", "time", "launches", "kernel", ""}};
    for (const KernelProfile& profile : profiles)
        rows.push_back({fmt::format("{:.1f}%", 100 * share_of(profile, profiles)),
                        detail::format_duration(profile.time_ms), std::to_string(profile.launches),
                        profile.kernel.name, has_several_devices ? profile.kernel.device : ""});
    return fmt::format("\nKernels by time on {}:\n{}\n",
                       has_several_devices ? "their devices" : profiles[0].kernel.device,
                       detail::format_table(rows));
}

std::string capture_lines(const KernelProfile& profile, const CapturedKernel& captured)
{
    using Status = CapturedKernel::Status;
    if (captured.status == Status::not_selected)
        return "";
    const std::string message = detail::join(detail::split(captured.message, '\n'), "\n    ");
    std::string text =
        captured.status == Status::not_captured
            ? fmt::format("{} is not captured: {}\n", profile.kernel.name, message)
        : captured.status == Status::reproduced
            ? fmt::format("{} reproduces the launch\n", captured.campaign.string())
            : fmt::format("{} does NOT reproduce the launch: {}\n", captured.campaign.string(), message);
    for (const std::string& remark : captured.remarks)
        text += fmt::format("    note: {}\n", remark);
    return text;
}

std::string capture_document(const std::vector<KernelProfile>& profiles,
                             const std::vector<CapturedKernel>& captured, int exit_status)
{
    constexpr std::array statuses{"not_selected", "not_captured", "not_reproduced", "reproduced"};
    detail::Json json = detail::Json::object();
    json["exit_status"] = exit_status;
    json["kernels"] = detail::Json::array();
    for (std::size_t i = 0; i < captured.size(); ++i) {
        detail::Json kernel = detail::json_of(
            Named<Value>{{"name", profiles[i].kernel.name},
                         {"device", profiles[i].kernel.device},
                         {"launches", profiles[i].launches},
                         {"time_ms", profiles[i].time_ms},
                         {"share", share_of(profiles[i], profiles)},
                         {"status", statuses.at(static_cast<std::size_t>(captured[i].status))},
                         {"message", captured[i].message}});
        kernel["campaign"] =
            captured[i].campaign.empty() ? detail::Json() : detail::Json(captured[i].campaign.string());
        kernel["notices"] = captured[i].remarks;
        json["kernels"].push_back(std::move(kernel));
    }
    return detail::dump(json);
}

void note_missing_kernels(const CaptureFlags& flags, const std::vector<KernelProfile>& profiles)
{
    if (profiles.empty())
        print_note("the program launched no OpenCL kernel. One that sets $OCL_ICD_VENDORS itself, or loads a "
                   "driver without the OpenCL loader, cannot be captured");
    const auto names =
        detail::vector_of(profiles, [](const KernelProfile& profile) { return profile.kernel.name; });
    for (const std::string& name : flags.kernels)
        if (!names.empty() && std::ranges::count(names, name) == 0)
            print_note(fmt::format("the program launched no kernel '{}'{}", name,
                                   detail::did_you_mean(name, names)));
}

int run_capture(const CaptureFlags& flags)
{
    constexpr std::uint64_t default_max_mib = 1024, unlimited_mib = std::uint64_t{1} << 40;
    const std::vector<Device> devices = list_devices();
    const detail::Recorder recorder(
        flags.folder, {.kernels = flags.kernels,
                       .max_bytes = std::min(flags.max_mib.value_or(default_max_mib), unlimited_mib) << 20,
                       .platforms = detail::vector_of(devices, &Device::platform)});
    const detail::Exit exit = recorder.run(flags.command, flags.json);
    const int status = exit.signal != 0 ? 128 + exit.signal : exit.code;
    detail::catch_interrupts();

    const auto tell = [&](const std::string& text) { print_status(flags.quiet ? "" : text); };
    const std::vector<KernelProfile> profiles = detail::read_profile(recorder.records());
    if (exit.signal != 0)
        tell(fmt::format("note: the program ended with {}\n", exit.to_string()));
    if (!profiles.empty())
        tell(profile_table(profiles));
    if (!flags.quiet)
        note_missing_kernels(flags, profiles);

    detail::CampaignWriter writer({.folder = flags.folder,
                                   .scratch = recorder.records(),
                                   .command = detail::join(detail::vector_of(flags.command, shell_word), " "),
                                   .devices = devices,
                                   .is_cancelled = detail::was_interrupted});
    std::vector<CapturedKernel> captured;
    try {
        for (const KernelProfile& profile : profiles)
            tell(capture_lines(profile, captured.emplace_back(writer.write(profile))));
    } catch (const detail::Abandoned&) {
        tell("Interrupted.\n");
    }
    if (const auto first =
            std::ranges::find(captured, CapturedKernel::Status::reproduced, &CapturedKernel::status);
        first != captured.end()) {
        const std::string& device = profiles[first - captured.begin()].kernel.device;
        const bool needs_device =
            devices.size() > 1 && std::ranges::count(devices, device, &Device::name) > 0;
        tell(fmt::format("\nNext: hone tune {}{}\n", shell_word(first->campaign.string()),
                         needs_device ? " --device " + shell_word(device) : ""));
    }
    if (flags.json)
        print_json(capture_document(profiles, captured, status));
    return captured.size() < profiles.size() ? exit_interrupted : status;
}

}  // namespace

std::vector<std::string> take_program_words(int& argc, char** argv)
{
    if (argc < 2 || std::string_view(argv[1]) != "capture")
        return {};
    char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
    std::vector<std::string> words(dashes, argv + argc);
    argc = static_cast<int>(dashes - argv);
    return words;
}

void add_capture(Subcommand& hone, const std::vector<std::string>& program_words)
{
    const auto flags = std::make_shared<CaptureFlags>();
    Subcommand command =
        hone.add("capture", "Run an OpenCL program, and write a campaign for each of its kernels");
    command.option("program", "PROGRAM [ARGS]", flags->command, "What to run, after --");
    command.option("-o,--output", "FOLDER", flags->folder, "Where to write (default: hone-capture)");
    command.option("--kernel", "NAME", flags->kernels, "Capture only this kernel (repeatable)");
    command.option("--max-mib", "N", flags->max_mib,
                   "Leave out a launch whose memory is larger (default: 1024)", 1);
    command.flag("--json", flags->json, "Print one document; the program's output goes to standard error");
    command.flag("-q,--quiet", flags->quiet, "Print only the program's output, and errors");
    command.on_run([flags, program_words] {
        std::ranges::copy(program_words, std::back_inserter(flags->command));
        if (!flags->command.empty() && flags->command[0] == "--")
            flags->command.erase(flags->command.begin());
        if (flags->command.empty())
            throw InputError("capture needs a program to run: hone capture -- PROGRAM [ARGS]");
        return run_capture(*flags);
    });
}

}  // namespace hone::cli
