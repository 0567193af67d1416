#include "hone/tune.hpp"

#include "api/campaign_state.hpp"
#include "api/conversions.hpp"
#include "api/session.hpp"

namespace hone {
namespace {

std::vector<Tuning> run_here(const Campaign& campaign, const TuneOptions& options,
                             const detail::Assignment& assignment)
{
    const detail::Stopwatch started;
    const auto fleet = detail::make_local_fleet(detail::pool_options_for(campaign, options));
    return detail::run_session(campaign, options, *fleet, assignment, started);
}

std::vector<Checked> check_problems(const Campaign& campaign, const std::string& device)
{
    const detail::CampaignFile& file = detail::CampaignState::of(campaign).file;
    const Device chosen = file.needs_device() ? select_devices(list_devices(), device).front() : Device{};
    std::vector<Checked> checked;
    for (const Variables& variables : file.combinations()) {
        const detail::Stopwatch building;
        const SpaceSize space = detail::size_of(file.space(variables, chosen));
        checked.push_back({variables, space, building.elapsed_ms(), file.has_kernels()});
        if (file.has_kernels())
            detail::check_strategy(file.search(), *file.bind(variables, chosen, file.search().seed),
                                   file.search_location());
    }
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
    return detail::CampaignState::of(campaign).explaining([&] { return check_problems(campaign, device); });
}

}  // namespace hone
