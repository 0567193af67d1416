#include "campaign/bundle/bundle.hpp"

#include <cstdint>

#include "bundle_seals.hpp"
#include "runtime/dispatcher.hpp"

namespace {

using namespace hone::detail;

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
    const std::string body = bundle_body(bytes), mended = with_true_lengths(body);
    use(with_true_digest(body));
    if (mended != body)
        use(with_true_digest(mended));
    return 0;
}
