#include "evaluate/worker/slot.hpp"

#include <algorithm>

namespace hone::detail {

Slot::Slot(const Runner& runner, OperandCache& cache, Plan plan, const Modules& modules)
    : runner_(&runner), executor_(std::move(plan), modules)
{
    runner.beat(Phase::working);
    inputs_ = cache.inputs_for(executor_.plan());
    const auto& arguments = executor_.plan().arguments;
    for (std::size_t index = 0; index < arguments.size(); ++index)
        if (arguments[index].has_memory())
            executor_.bind_memory(
                index, operands_.emplace_back(cache.operand_for(arguments[index], inputs_))->handle());
    for (const std::size_t index : executor_.written_by_set_up())
        after_set_up_.try_emplace(find(arguments[index].name));
    if (!after_set_up_.empty())
        sampled_ = RunPart::rest;
}

DeviceOperand* Slot::find(const std::string& name) const
{
    const auto found =
        std::ranges::find(operands_, name, [](const auto& operand) { return operand->argument().name; });
    return found != operands_.end() ? found->get() : nullptr;
}

void Slot::run_afresh(Poison poison)
{
    for (const auto& operand : operands_)
        operand->mend();
    run_poisoned(poison);
}

void Slot::run_poisoned(Poison poison)
{
    for (const auto& operand : operands_)
        operand->poison(poison);
    runner_->settle();
    const RunPart part = sampled_;
    double set_up_ms = 0;
    if (part == RunPart::rest) {
        set_up_ms = runner_->run_first(executor_, RunPart::set_up).untimed_ms;
        save_set_up();
    }
    profile_ = runner_->run_first(executor_, part);
    profile_.untimed_ms += set_up_ms;
}

/// The copies only save time, so without room for them each sample runs the set-up again.
void Slot::save_set_up()
try {
    for (auto& [operand, snapshot] : after_set_up_)
        operand->save(snapshot);
} catch (const Error&) {
    after_set_up_.clear();
    sampled_ = RunPart::whole;
}

void Slot::run_after(const std::function<void(DeviceOperand&)>& prepare)
{
    runner_->run_repeatedly(executor_, RunPart::whole, 1, [&] {
        for (const auto& operand : operands_)
            prepare(*operand);
    });
}

void Slot::rewind()
{
    for (const auto& operand : operands_) {
        if (const auto saved = after_set_up_.find(operand.get()); saved != after_set_up_.end())
            operand->restore(saved->second);
        else
            operand->rewind();
    }
}

double Slot::run_timed(const std::function<void()>& last)
{
    rewind();
    last();
    runner_->settle();
    return runner_->run_timed(executor_, sampled_);
}

double Slot::run_batch(int count)
{
    return runner_->run_batch(executor_, count, [&] { rewind(); });
}

void Slot::run_repeatedly(int count)
{
    runner_->run_repeatedly(executor_, sampled_, count, [&] { rewind(); });
}

}  // namespace hone::detail
