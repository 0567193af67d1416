#include "api/builder_part.hpp"

namespace hone {

using detail::BuilderPart;

Steps::Steps() : list_(std::make_shared<List>()) {}

Steps::List& Steps::edit()
{
    if (list_.use_count() > 1)
        list_ = std::make_shared<List>(*list_);
    return *list_;
}

Steps& Steps::kernel(const KernelSpec& spec)
{
    edit().steps.push_back(detail::kernel_step(spec, "kernel"));
    return *this;
}

Steps& Steps::loop(const LoopSpec& spec, const Steps& body)
{
    const BuilderPart part("the loop over", spec.variable);
    if (body.list_->steps.empty())
        fail_at(part.where, "it has no steps");
    detail::spec::Loop loop{
        {part.of(spec.variable), part.of(spec.over)}, part.if_given(spec.until), body.list_->steps};
    edit().steps.push_back({std::move(loop), part.if_given(spec.when), spec.timed, part.where});
    return *this;
}

Steps& Steps::swap(const std::string& first, const std::string& second, const StepOptions& options)
{
    const BuilderPart part("the swap of", first);
    edit().steps.push_back({detail::spec::Swap{part.of(first), part.of(second)}, part.if_given(options.when),
                            options.timed, part.where});
    return *this;
}

Steps& Steps::fill(const std::string& buffer, const Expr& value, const StepOptions& options)
{
    const BuilderPart part("the fill of", buffer);
    edit().steps.push_back({detail::spec::Entries{{part.of(buffer), part.of(value)}},
                            part.if_given(options.when), options.timed, part.where});
    return *this;
}

Steps& Steps::copy(const std::string& from, const std::string& to, const StepOptions& options)
{
    const BuilderPart part("the copy to", to);
    edit().steps.push_back({detail::spec::Copy{part.of(from), part.of(to)}, part.if_given(options.when),
                            options.timed, part.where});
    return *this;
}

}  // namespace hone
