#include "api/sweep.hpp"

namespace hone::detail {

std::vector<std::vector<BoundSize>> bind_sizes(const CampaignFile& file, const std::vector<Device>& models,
                                               std::uint64_t seed)
{
    std::vector<std::vector<BoundSize>> all;
    for (const Device& model : models) {
        std::vector<BoundSize>& sizes = all.emplace_back();
        std::optional<std::size_t> last;
        for (const Variables& variables : file.combinations()) {
            try {
                sizes.push_back({.problem = file.bind(variables, model, seed), .is_first = !last});
                last = sizes.size() - 1;
            } catch (const NothingFits& error) {
                sizes.push_back({.unfit = {.campaign = file.name(),
                                           .variables = variables,
                                           .device = model,
                                           .notices = {error.what()}}});
            }
        }
        if (last)
            sizes[*last].is_last = true;
    }
    return all;
}

const Problem& first_problem(const std::vector<std::vector<BoundSize>>& sizes)
{
    for (const std::vector<BoundSize>& of_model : sizes)
        for (const BoundSize& size : of_model)
            if (size.problem)
                return *size.problem;
    throw InputError(sizes.at(0).at(0).unfit.notices.at(0));
}

const Tuning& report_unfit(const BoundSize& size, const TuneOptions& options)
{
    if (options.on_notice)
        options.on_notice(size.unfit.notices.at(0));
    if (options.on_finished)
        options.on_finished(size.unfit);
    return size.unfit;
}

}  // namespace hone::detail
