#include "hone/tune.hpp"

#include <algorithm>

#include "api/campaign_state.hpp"
#include "api/conversions.hpp"
#include "api/tuning_run.hpp"

namespace hone {
namespace {

std::vector<Tuning> run_here(const Campaign& campaign, const TuneOptions& options,
                             const detail::Assignment& assignment)
{
    const detail::Stopwatch started;
    const auto device_set = detail::make_local_device_set(detail::pool_options_for(campaign, options));
    return detail::run_tuning(campaign, options, *device_set, assignment, started);
}

std::vector<Checked> check_problems(const Campaign& campaign, const std::string& device)
{
    const detail::CampaignFile& file = detail::CampaignState::of(campaign).file;
    const Device chosen = file.needs_device() ? select_devices(list_devices(), device).front() : Device{};
    std::vector<Checked> checked;
    for (const Variables& variables : file.combinations()) {
        const detail::Stopwatch building;
        Checked& size =
            checked.emplace_back(Checked{.variables = variables, .has_kernels = file.has_kernels()});
        try {
            size.space = detail::size_of(file.space(variables, chosen));
            size.build_ms = building.elapsed_ms();
            if (file.has_kernels()) {
                const auto problem = file.bind(variables, chosen, file.search().seed);
                detail::check_strategy(file.search(), *problem, file.search_location());
                size.notices = problem->notices();
            }
        } catch (const detail::NothingFits& error) {
            size.space.valid = 0;
            size.notices = {error.what()};
        }
    }
    if (std::ranges::all_of(checked, [](const Checked& size) { return size.space.valid == 0; }))
        throw InputError(checked.front().notices.front());
    return checked;
}

}  // namespace

Tuning tune(const Campaign& campaign, const TuneOptions& options)
{
    return std::move(run_here(campaign, options, {.allows_several = false}).front());
}

std::vector<Tuning> tune_all(const Campaign& campaign, const TuneOptions& options)
{
    return run_here(campaign, options, {});
}

std::vector<Result> evaluate(const Campaign& campaign, const std::vector<Configuration>& configs,
                             const TuneOptions& options)
{
    return std::move(
        run_here(campaign, options, {.allows_several = false, .configs = &configs}).front().results);
}

std::vector<Checked> check(const Campaign& campaign, const std::string& device)
{
    return check_problems(campaign, device);
}

}  // namespace hone
