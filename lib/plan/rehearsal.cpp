#include "plan/rehearsal.hpp"

#include <algorithm>

#include "plan/step_walker.hpp"

namespace hone::detail {
namespace {

struct TooLong : std::exception {};

class StepCounter : public StepVisitor {
public:
    StepCounter(const Plan& plan, std::uint64_t max_commands)
        : rehearsal{.may_run = std::vector<bool>(plan.steps.size())}, plan_(plan), max_commands_(max_commands)
    {
    }

    Rehearsal rehearsal;
    std::vector<const step::Loop*> open_ended;  ///< later rounds of these may reach any of their steps

    void visit(const Step& step, const Launch* /*sized*/) override
    {
        rehearsal.may_run[&step - plan_.steps.data()] = true;
        if (!std::holds_alternative<step::Swap>(step.action) && ++rehearsal.commands > max_commands_)
            throw TooLong();
    }

    void enter(const Step& step) override
    {
        // Rounds that run nothing must end too.
        if (++rounds_ > 4 * max_commands_)
            throw TooLong();
        if (const auto& loop = std::get<step::Loop>(step.action); std::ranges::count(open_ended, &loop) > 0)
            std::fill_n(rehearsal.may_run.begin() + (&step - plan_.steps.data()) + 1, loop.body_size, true);
    }

private:
    const Plan& plan_;
    std::uint64_t max_commands_;
    std::uint64_t rounds_ = 0;
};

class FirstSizes : public StepVisitor {
public:
    FirstSizes(Plan& plan, const StepWalker& walker)
        : plan_(plan), walker_(walker), is_seen_(plan.steps.size())
    {
    }

    void visit(const Step& step, const Launch* sized) override
    {
        if (is_seen_[&step - plan_.steps.data()])
            return;
        is_seen_[&step - plan_.steps.data()] = true;
        for (const LoopValue& value : step.values)
            plan_.arguments[value.argument].value = walker_.value(value.argument);
        if (sized == nullptr)
            return;
        Launch& launch = plan_.launches[std::get<step::Launch>(step.action).launch];
        launch.global = sized->global;
        launch.local = sized->local;
        launch.offset = sized->offset;
    }

private:
    Plan& plan_;
    const StepWalker& walker_;
    std::vector<bool> is_seen_;
};

}  // namespace

Rehearsal rehearse(std::vector<Step> steps, std::uint64_t max_commands)
{
    Plan plan{.steps = std::move(steps)};
    StepCounter counter(plan, max_commands);
    std::vector<bool>& may_run = counter.rehearsal.may_run;
    for (std::size_t index = 0; index < plan.steps.size(); ++index) {
        Step& step = plan.steps[index];
        step.values.clear();
        if (auto* launch = std::get_if<step::Launch>(&step.action))
            launch->geometry.reset();
        auto* loop = std::get_if<step::Loop>(&step.action);
        if (loop == nullptr)
            continue;
        may_run[index] = true;
        if (loop->until && !loop->until->buffers.empty()) {
            loop->until = Deferred{"true"};
            counter.open_ended.push_back(loop);
        }
    }
    try {
        StepWalker(plan).walk(counter, 0, plan.steps.size());
    } catch (const TooLong&) {
        counter.rehearsal.is_too_long = true;
    }
    return counter.rehearsal;
}

void take_first_sizes(Plan& plan)
{
    StepWalker walker(plan);
    FirstSizes first(plan, walker);
    walker.walk(first, 0, plan.steps.size());
}

}  // namespace hone::detail
