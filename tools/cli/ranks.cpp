#include "cli/ranks.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <thread>

#include "api/campaign_state.hpp"
#include "api/devices.hpp"
#include "api/tuning_run.hpp"
#include "base/os/system.hpp"
#include "cli/command_line.hpp"
#include "evaluate/mpi/coordinator.hpp"
#include "plan/likeness.hpp"

namespace hone::cli {
namespace {

/// Set on rank 0 while its command runs. There is one MPI job to a process.
detail::Coordinator* current_coordinator = nullptr;

/// Under a launcher, a device that is not chosen by its index stands for all that are like it.
/// `wish` is a back end's name, a blank, and a selector.
std::vector<Device> devices_of_rank(const std::string& wish)
{
    const std::string backend = wish.substr(0, wish.find(' ')), selector = wish.substr(backend.size() + 1);
    std::vector<Device> devices = list_devices(backend);
    std::vector<Device> chosen = detail::choose_devices(backend, devices, selector);
    const std::string text = selector.empty() && backend == "opencl"
                                 ? detail::environment_variable("HONE_DEVICE").value_or("")
                                 : selector;
    if (text.starts_with(std::to_string(chosen[0].index)))
        return chosen;
    std::erase_if(devices, [&](const Device& device) {
        return std::ranges::none_of(chosen, [&](const Device& model) {
            return detail::likeness(model, device) == detail::Likeness::interchangeable;
        });
    });
    return devices;
}

/// Without MPI the ranks cannot agree on who speaks. If rank 0 fails too, its launcher stops the others
/// before their turn comes.
void refuse(const detail::JobPlace& place, const std::string& reason)
{
    constexpr double turn_ms = 3000;
    for (const detail::Stopwatch waiting; place.rank != 0 && waiting.elapsed_ms() < turn_ms;) {
        if (detail::was_interrupted())
            return;
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    const std::string speaker = place.rank == 0 ? "" : "rank " + std::to_string(place.rank) + ": ";
    std::fputs(("hone: " + speaker + reason + "\n").c_str(), stderr);
}

}  // namespace

int run_on_rank_zero(int argc, char** argv, const std::function<int()>& run)
{
    const auto place = detail::place_in_job();
    if (!place || argc < 2 || std::string_view(argv[1]) != "tune" ||
        detail::environment_variable("HONE_MPI") == "off")
        return run();

    detail::catch_interrupts();
    std::unique_ptr<detail::Transport> transport;
    try {
        transport = detail::join_job(*place);
    } catch (const Error& error) {
        refuse(*place, error.what());
        return exit_bad_input;
    }
    if (transport == nullptr)
        return run();
    const detail::RankMachine machine{.find_devices = devices_of_rank,
                                      .is_interrupted = detail::was_interrupted,
                                      .on_interruption = [] { std::raise(SIGTERM); }};
    if (transport->place().rank != 0)
        return detail::serve_rank_zero(*transport, machine);

    detail::Coordinator coordinator(*transport, machine);
    current_coordinator = &coordinator;
    const int status = run();
    current_coordinator = nullptr;
    // The launcher may kill this rank as soon as another ends.
    std::fflush(nullptr);
    coordinator.dismiss(status);
    return status;
}

std::vector<Tuning> tune_on_ranks(const Campaign& campaign, const TuneOptions& options)
{
    if (current_coordinator == nullptr)
        return tune_all(campaign, options);
    const detail::Stopwatch started;
    detail::require_runnable(campaign);
    const std::string wish = detail::CampaignState::of(campaign).file.backend() + " " + options.device;
    return detail::run_tuning(campaign, options, *current_coordinator->gather_devices(wish, options.jobs), {},
                              started);
}

}  // namespace hone::cli
