#include "campaign/bundle/bundle.hpp"

#include <cstdint>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "runtime/dispatcher.hpp"

namespace {

using namespace hone::detail;

/// No mutation would keep the digest true, nor often the length of a part, so these are written anew. Each
/// part is a heading with no length and what follows it, and ends in a form feed.
std::string sealed(std::string_view parts)
{
    std::string body;
    for (const std::string& part : split(decode_text(parts), '\f')) {
        const std::size_t heading = std::min(part.find("}\n"), part.size());
        const std::string content = part.substr(std::min(heading + 2, part.size()));
        body +=
            part.substr(0, heading) + ",\"bytes\":" + std::to_string(content.size()) + "}\n" + content + "\n";
    }
    body.erase(body.find_last_not_of('\n') + 1);
    return "hone-bundle 1 " + digest(body) + "\n" + body;
}

void use(std::string_view bytes)
{
    try {
        const BundleContent bundle = parse_bundle(bytes, "fuzz.hone");
        const ProblemInfo& tuned = bundle.winners.front().problem;
        hone::Variables changes;
        for (const std::string& name : bundle.required)
            changes.set(name, 100);
        const OpenCampaign open(bundle.shipped("fuzz.hone"), changes, tuned.device);
        const auto size = std::make_shared<OpenCampaign::Size>(open, open.first_variables());
        std::ignore = Dispatcher(bundle.winners)
                          .dispatch({tuned.name, open.first_variables(), tuned.device, size},
                                    [](const auto&, const Plan&) {});
    } catch (const hone::InputError&) {
        return;
    }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);
    use(bytes);
    use("hone-bundle 1 " + digest(bytes) + "\n" + std::string(bytes));
    use(sealed(bytes));
    return 0;
}
