#include "evaluate/worker/module_loader.hpp"

#include <algorithm>

namespace hone::detail {

BuildResult ModuleLoader::load(const Program& program, const Compiled& compiled)
{
    if (compiled.part)
        if (const auto whole = load_whole(*compiled.part->whole))
            return {whole->part(compiled.part->index)};
    BuildResult build = backend_.build(program, "", compiled.binary);
    if (!build.module && !compiled.binary.empty())
        build = backend_.build(program, "", {});
    return build;
}

std::shared_ptr<const Module> ModuleLoader::load_whole(const MergedBuild& whole)
{
    constexpr std::size_t max_kept = 8;
    const auto known = std::ranges::find(merged_, whole.key, [](const auto& entry) { return entry.first; });
    if (known != merged_.end())
        return known->second;
    if (merged_.size() == max_kept)
        merged_.pop_back();
    return merged_.emplace_front(whole.key, backend_.build(whole.program, "", whole.binary).module).second;
}

}  // namespace hone::detail
