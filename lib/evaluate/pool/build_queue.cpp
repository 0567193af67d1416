#include "evaluate/pool/build_queue.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/hash.hpp"

namespace hone::detail {
namespace {

BuildOrder order_for(const Plan& plan, std::size_t index, const BuildQueue::Terms& terms, bool may_merge)
{
    const Program& program = plan.programs[index];
    const bool keeps_log = wants_resources(terms.settings);
    BuildOrder order{.key = program.key() + (keeps_log ? "v" : ""),
                     .plan = plan,
                     .program = index,
                     .settings = terms.settings,
                     .limits = terms.limits};
    if (may_merge && !keeps_log && !program.defines.empty())
        order.family = fmt::format("{} {} {}", digest(*program.source), fmt::join(order.kernels(), ","),
                                   program.options);
    return order;
}

/// Of the product of its defines that are sizes. Larger tiles and more unrolling take longer to compile.
double log_size_of(const BuildOrder& order)
{
    double sum = 0;
    for (const auto& [name, text] : order.plan.programs[order.program].defines)
        sum += std::log(std::max(std::strtoll(text.c_str(), nullptr, 10), 1LL));
    return sum;
}

}  // namespace

bool BuildQueue::claim(BuildOrder& order)
{
    bool is_new = false;
    std::tie(order.build, is_new) = cache_.find_or_add(order.key);
    if (!order.build->serves(order.family))
        std::tie(order.build, is_new) = cache_.find_or_add(order.key += " for " + order.family);
    if (is_new)
        order.build->family = order.family;
    return is_new;
}

std::vector<std::shared_ptr<SharedBuild>> BuildQueue::order(const Plan& plan, const Terms& terms,
                                                            bool may_merge)
{
    std::vector<std::shared_ptr<SharedBuild>> builds;
    for (std::size_t index = 0; index < plan.programs.size(); ++index) {
        BuildOrder order = order_for(plan, index, terms, may_merge);
        const bool is_new = claim(order);
        builds.push_back(order.build);
        if (is_new)
            orders_.push_back(std::move(order));
    }
    return builds;
}

void BuildQueue::expect(const std::vector<Plan>& plans, const Terms& terms)
{
    expected_.clear();
    for (const Plan& plan : plans)
        for (std::size_t index = 0; index < plan.programs.size() && has_merged_; ++index)
            expected_.push_back(order_for(plan, index, terms, false));
}

void BuildQueue::put_largest_first(std::size_t kept)
{
    if (kept < orders_.size())
        std::ranges::stable_sort(orders_.begin() + static_cast<std::ptrdiff_t>(kept), orders_.end(),
                                 std::greater{}, log_size_of);
}

BuildQueue::Batch BuildQueue::take()
{
    for (; orders_.empty() && !expected_.empty(); expected_.pop_front())
        if (claim(expected_.front()))
            orders_.push_back(std::move(expected_.front()));
    Batch batch;
    if (orders_.empty())
        return batch;

    const std::string family = orders_.front().family;
    std::size_t size = 1, stride = 1;
    if (!family.empty()) {
        // Routines write a source for each configuration.
        constexpr std::size_t max_families = 4096;
        if (policies_.size() >= max_families)
            policies_.clear();
        MergePolicy& policy = policies_.try_emplace(family, first_policy_).first->second;
        const std::size_t waiting = std::ranges::count(orders_, family, &BuildOrder::family);
        size = policy.take(waiting);
        stride = policy.stride(waiting, size);
        batch.limit_seconds = size > 1 ? policy.limit_seconds(size) : 0;
    }
    std::size_t met = 0;
    for (auto order = orders_.begin(); batch.orders.size() < size;) {
        if (order->family == family && met++ % stride == 0) {
            batch.orders.push_back(std::move(*order));
            order = orders_.erase(order);
        } else {
            ++order;
        }
    }
    return batch;
}

void BuildQueue::finish(Batch batch, MergedReplies result)
{
    const std::size_t size = batch.orders.size();
    if (const auto policy = policies_.find(batch.orders[0].family); policy != policies_.end()) {
        if (result.replies.size() < size)
            policy->second.saw_failure(result.is_hopeless);
        else if (const Outcome& first = result.replies[0].outcome; first.is_ok())
            policy->second.saw_success(size, first.spent.compile_ms * static_cast<double>(size));
    }
    for (; batch.orders.size() > result.replies.size(); batch.orders.pop_back()) {
        batch.orders.back().family.clear();
        orders_.push_front(std::move(batch.orders.back()));
    }
    for (std::size_t i = 0; i < batch.orders.size(); ++i) {
        Reply& reply = result.replies[i];
        has_merged_ |= reply.compiled.part.has_value();
        *batch.orders[i].build = {true, std::move(reply.outcome), std::move(reply.compiled),
                                  batch.orders[i].family};
        cache_.account_for(batch.orders[i].key);
    }
}

void BuildQueue::cancel()
{
    orders_.clear();
    expected_.clear();
    cache_.forget_unfinished();
}

}  // namespace hone::detail
