#include <cstdint>

#include "campaign/campaign.hpp"

// Run it in configs/, where the campaigns of its corpus find their sources. It makes no workload, since that
// would compile and run a mutated host reference.

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    using namespace hone::detail;
    const hone::Device device{
        .max_work_group_size = 256, .local_mem_size = 32 << 10, .max_alloc_size = 8 << 20};
    try {
        const auto campaign = CampaignFile::parse({reinterpret_cast<const char*>(data), size}, "fuzz.yaml");
        const hone::Variables variables = campaign.combinations().back();
        if (!campaign.has_kernels()) {
            (void)campaign.space(variables, device);
            return 0;
        }
        const auto problem = campaign.bind(variables, device, 1);
        Random random(size);
        const ValueIndices config = problem->space().sample(random);
        (void)problem->metrics(config, 1, {});
        (void)problem->plan(config);
    } catch (const hone::InputError&) {
        return 0;
    }
    return 0;
}
