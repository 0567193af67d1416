#include "search/methods.hpp"

namespace hone::detail {

std::unique_ptr<Strategy> make_auto(const StrategySetup& setup, StrategyOptions& options)
{
    return covers_space(setup.settings, setup.space) ? make_brute_force(setup, options)
                                                     : make_random_sample(setup, options);
}

}  // namespace hone::detail
