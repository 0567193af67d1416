#include "hone/tune.hpp"

#include <algorithm>

#include "api/campaign_state.hpp"
#include "api/conversions.hpp"
#include "api/devices.hpp"
#include "api/tuning_run.hpp"

namespace hone {
namespace {

std::vector<Tuning> run_here(const Campaign& campaign, const TuneOptions& options, detail::PoolSource& pools,
                             const detail::Assignment& assignment)
{
    const detail::Stopwatch started;
    const auto device_set =
        detail::make_local_device_set(detail::pool_options_for(campaign, options, pools), pools);
    return detail::run_tuning(campaign, options, *device_set, assignment, started);
}

}  // namespace

struct Session::State {
    detail::PoolSource pools{true};
};

Session::Session() = default;
Session::Session(Session&& other) noexcept = default;
Session& Session::operator=(Session&& other) noexcept = default;
Session::~Session() = default;

Session::State& Session::state()
{
    return *(state_ ? state_ : state_ = std::make_unique<State>());
}

Tuning Session::tune(const Campaign& campaign, const TuneOptions& options)
{
    return std::move(run_here(campaign, options, state().pools, {.allows_several = false}).front());
}

std::vector<Tuning> Session::tune_all(const Campaign& campaign, const TuneOptions& options)
{
    return run_here(campaign, options, state().pools, {});
}

std::vector<Result> Session::evaluate(const Campaign& campaign, const std::vector<Configuration>& configs,
                                      const TuneOptions& options)
{
    return std::move(
        run_here(campaign, options, state().pools, {.allows_several = false, .configs = &configs})
            .front()
            .results);
}

Tuning Session::run(const Campaign& campaign, const RunOptions& options)
{
    return detail::run_one(campaign, options, state().pools);
}

// A search that is the last lets its compilers go early, which a session cannot.

Tuning tune(const Campaign& campaign, const TuneOptions& options)
{
    detail::PoolSource pools;
    return std::move(run_here(campaign, options, pools, {.allows_several = false}).front());
}

std::vector<Tuning> tune_all(const Campaign& campaign, const TuneOptions& options)
{
    detail::PoolSource pools;
    return run_here(campaign, options, pools, {});
}

std::vector<Result> evaluate(const Campaign& campaign, const std::vector<Configuration>& configs,
                             const TuneOptions& options)
{
    return Session().evaluate(campaign, configs, options);
}

Tuning run(const Campaign& campaign, const RunOptions& options)
{
    return Session().run(campaign, options);
}

std::vector<Checked> check(const Campaign& campaign, const std::string& device)
{
    const detail::CampaignFile& file = detail::CampaignState::of(campaign).file;
    const Device chosen = file.needs_device() ? detail::choose_device(file.backend(), device) : Device{};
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

}  // namespace hone
