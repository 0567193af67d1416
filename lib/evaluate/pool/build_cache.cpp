#include "evaluate/pool/build_cache.hpp"

namespace hone::detail {

std::pair<std::shared_ptr<SharedBuild>, bool> BuildCache::find_or_add(const std::string& key)
{
    auto& build = builds_[key];
    const bool is_new = !build;
    if (is_new)
        build = std::make_shared<SharedBuild>();
    return {build, is_new};
}

void BuildCache::account_for(const std::string& key)
{
    const SharedBuild& build = *builds_.at(key);
    std::size_t bytes =
        build.compiled.binary.size() + build.compiled.log.size() + build.outcome.message.size();
    if (const auto& part = build.compiled.part; part && part->index == 0)
        bytes += part->whole->binary.size() + part->whole->program.source->size();
    finished_.emplace_back(key, bytes);
    bytes_ += finished_.back().second;
    for (; bytes_ > max_bytes || finished_.size() > max_builds; finished_.pop_front()) {
        bytes_ -= finished_.front().second;
        builds_.erase(finished_.front().first);
    }
}

void BuildCache::forget_unfinished()
{
    std::erase_if(builds_, [](const auto& entry) { return !entry.second->is_done; });
}

void BuildCache::forget_failed()
{
    std::erase_if(finished_, [&](const auto& entry) {
        if (builds_.at(entry.first)->outcome.is_ok())
            return false;
        bytes_ -= entry.second;
        return builds_.erase(entry.first) > 0;
    });
}

}  // namespace hone::detail
