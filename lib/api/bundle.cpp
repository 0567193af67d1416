#include "campaign/bundle/bundle.hpp"
#include "api/bundle_state.hpp"
#include "base/os/file.hpp"

namespace hone {

Bundle detail::BundleState::make(std::string_view bytes, const std::string& name)
{
    BundleContent content = parse_bundle(bytes, name);
    return Bundle(std::make_shared<const BundleState>(
        BundleState{content.shipped(name), Dispatcher(std::move(content.winners))}));
}

Bundle Bundle::load(const std::filesystem::path& path)
{
    return detail::BundleState::make(detail::read_file(path), path.string());
}

Bundle Bundle::from_bytes(const void* bytes, std::size_t size)
{
    return detail::BundleState::make({static_cast<const char*>(bytes), bytes != nullptr ? size : 0},
                                     "the bundle");
}

const std::string& Bundle::name() const
{
    return state_->campaign.file.name();
}

}  // namespace hone
