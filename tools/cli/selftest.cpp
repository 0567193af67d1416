#include "selftest/selftest.hpp"

#include <nlohmann/json.hpp>

#include "api/tuning_json.hpp"
#include "base/os/file.hpp"
#include "base/os/system.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/terminal.hpp"
#include "evaluate/pool/pool.hpp"
#include "hone/tune.hpp"
#include "selftest/report.hpp"

namespace hone::cli {
namespace {

struct SelftestFlags {
    std::string device;
    std::string junit;
    std::vector<std::string> options;
    std::optional<std::uint64_t> seed;
    bool json = false;
};

int test_devices(const SelftestFlags& flags)
{
    detail::catch_interrupts();
    if (flags.junit == "-")
        throw InputError("--junit needs a file's name");
    if (!flags.junit.empty()) {
        require_folder_for(flags.junit);
        require_replaceable(flags.junit);
    }
    const detail::SelftestOptions options{detail::join(flags.options, " "), flags.seed.value_or(1),
                                          detail::was_interrupted};
    std::vector<detail::Selftest> selftests;
    detail::Json documents = detail::Json::array();
    int status = exit_done;
    for (const Device& device : select_devices(list_devices(), flags.device)) {
        const auto pool = detail::make_pool({.devices = {device}, .compilers = 1});
        const detail::Selftest& selftest = selftests.emplace_back(run_selftest(*pool, device, options));
        documents.push_back({{"device", detail::json_of(device)}});
        documents.back().update(detail::json_of(selftest));
        if (!flags.json)
            print((selftests.size() > 1 ? "\n" : "") + summarize_selftest(selftest));
        status = selftest.interrupted ? exit_interrupted : selftest.has_passed() ? status : exit_failed;
        if (selftest.interrupted)
            break;
    }
    if (!flags.junit.empty())
        detail::write_file(flags.junit, detail::junit_of(selftests));
    if (flags.json)
        print_json(detail::dump(documents.size() > 1 || flags.device == "all" ? documents : documents[0]));
    return status;
}

}  // namespace

void add_selftest(Subcommand& hone)
{
    const auto flags = std::make_shared<SelftestFlags>();
    Subcommand command = hone.add("selftest", "Check compensated arithmetic and every routine on a device");
    command.option("--device", "DEVICE", flags->device,
                   "An index, gpu, cpu, part of a name, or all; by default the strongest GPU");
    command.option("--options", "FLAGS", flags->options,
                   "Build options to try the arithmetic with (repeatable)");
    command.option("--junit", "FILE", flags->junit, "Write a JUnit XML report");
    command.option("--seed", "N", flags->seed, "For the random operands");
    command.flag("--json", flags->json, "Print one JSON document");
    command.on_run([flags] { return test_devices(*flags); });
}

}  // namespace hone::cli
