#include "backend/executor.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "backend/step_runner.hpp"
#include "base/vector_of.hpp"

namespace hone::detail {

Kernels kernels_of(const Plan& plan, const Modules& modules)
{
    Kernels kernels;
    for (const Launch& launch : plan.launches)
        kernels.push_back(modules.at(launch.program)->kernel(plan, launch));
    return kernels;
}

Executor::Executor(Plan plan, const Modules& modules)
    : plan_(std::make_unique<Plan>()), kernels_(kernels_of(plan, modules))
{
    resize(std::move(plan));
}

Executor::Executor(Plan plan, Kernels kernels) : plan_(std::make_unique<Plan>()), kernels_(std::move(kernels))
{
    resize(std::move(plan));
}

Executor::Executor(Executor&&) noexcept = default;
Executor::~Executor() = default;

void Executor::resize(Plan plan)
{
    *plan_ = std::move(plan);
    uses_.clear();
    uses_.reserve(plan_->arguments.size());
    first_uses_.assign(plan_->arguments.size() + 1, 0);
    for (std::size_t launch = 0; launch < kernels_.size(); ++launch) {
        for (std::size_t position = 0; const std::size_t argument : plan_->launches.at(launch).arguments) {
            uses_.push_back({argument, launch, position++});
            ++first_uses_[argument + 1];
        }
    }
    std::ranges::sort(uses_, {}, [](const Use& use) { return std::pair(use.argument, use.launch); });
    std::partial_sum(first_uses_.begin(), first_uses_.end(), first_uses_.begin());
    for (std::size_t index = 0; index < plan_->arguments.size(); ++index)
        if (!plan_->arguments[index].has_memory())
            bind_value(index, plan_->arguments[index].value);
    for (std::size_t launch = 0; launch < kernels_.size(); ++launch)
        kernels_[launch]->fit(*plan_, plan_->launches[launch]);
    steps_ = plan_->steps.empty()
                 ? nullptr
                 : std::make_unique<StepRunner>(
                       *plan_, vector_of(kernels_, [](const auto& kernel) { return kernel.get(); }));
}

std::span<const Executor::Use> Executor::uses_of(std::size_t argument) const
{
    return {uses_.data() + first_uses_[argument], uses_.data() + first_uses_[argument + 1]};
}

void Executor::reclaim_kernels()
{
    for (std::size_t index = 0; const Argument& argument : plan_->arguments) {
        if (!argument.has_memory())
            bind_value(index, argument.value);
        ++index;
    }
}

void Executor::bind_memory(std::size_t argument, void* handle)
{
    if (steps_)
        return steps_->bind_memory(argument, handle);
    for (const auto& [index, launch, position] : uses_of(argument))
        kernels_[launch]->set_memory(position, handle);
}

void Executor::bind_value(std::size_t argument, std::span<const std::byte> value)
{
    for (const auto& [index, launch, position] : uses_of(argument))
        if (!kernels_[launch]->set(position, plan_->arguments[argument], value))
            throw BadSignature(describe(plan_->launches[launch].origin,
                                        fmt::format("argument {} of '{}' is not {} bytes, as '{}' is",
                                                    position + 1, plan_->launches[launch].kernel,
                                                    value.size(), plan_->arguments[argument].name)));
}

void Executor::run(Stream& stream, RunPart part)
{
    stream.begin_run();
    if (steps_)
        return steps_->run(stream, part);
    for (std::size_t i = 0; i < kernels_.size() && part != RunPart::set_up; ++i) {
        const bool is_last = i + 1 == kernels_.size();
        stream.launch(*kernels_[i], plan_->launches[i],
                      {.is_last = is_last, .starts_stretch = i == 0, .ends_stretch = is_last});
    }
}

std::vector<std::size_t> Executor::written_by_set_up() const
{
    return steps_ ? steps_->written_by_set_up() : std::vector<std::size_t>{};
}

}  // namespace hone::detail
