#include "backend/executor.hpp"

#include <fmt/format.h>

#include "backend/step_runner.hpp"
#include "base/vector_of.hpp"

namespace hone::detail {

Executor::Executor(Plan plan, const Modules& modules) : plan_(std::make_unique<Plan>())
{
    for (const Launch& launch : plan.launches)
        kernels_.push_back(modules.at(launch.program)->kernel(plan, launch));
    resize(std::move(plan));
}

Executor::Executor(Executor&&) noexcept = default;
Executor::~Executor() = default;

void Executor::resize(Plan plan)
{
    *plan_ = std::move(plan);
    uses_.assign(plan_->arguments.size(), {});
    for (std::size_t launch = 0; launch < kernels_.size(); ++launch)
        for (std::size_t position = 0; const std::size_t argument : plan_->launches.at(launch).arguments)
            uses_[argument].push_back({launch, position++});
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

void Executor::bind_memory(std::size_t argument, void* handle)
{
    if (steps_)
        return steps_->bind_memory(argument, handle);
    for (const auto& [launch, position] : uses_[argument])
        kernels_[launch]->set_memory(position, handle);
}

void Executor::bind_value(std::size_t argument, std::span<const std::byte> value)
{
    for (const auto& [launch, position] : uses_[argument])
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
