#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "campaign/campaign.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {

inline Device campaign_test_device()
{
    return {.name = "Test GPU",
            .type = "gpu",
            .max_work_group_size = 1024,
            .local_mem_size = 48 << 10,
            .max_alloc_size = 1 << 30};
}

/// A campaign that tests change a part of at a time.
inline const std::string sample_campaign = R"(variables:
  n: 100
parameters:
  block: [8, 16]
  tile: [1, 2]
arguments:
  y: {type: float, shape: [n], role: output}
  x: {type: float, shape: [n], fill: {uniform: [-1, 1]}}
  count: {type: int, value: n}
kernels:
  - source: k.cl
    name: k
    args: [y, x, count]
    global: [n / tile]
    local: [block]
verify:
  expected:
    y: 2 * x[i] + 1
)";

inline std::string edited(std::string text, std::string_view from, std::string_view to)
{
    const std::size_t at = text.find(from);
    REQUIRE_MESSAGE(at != std::string::npos, "the text lacks ", from);
    return text.replace(at, from.size(), to);
}

inline std::string sample_with(std::string_view from, std::string_view to)
{
    return edited(sample_campaign, from, to);
}

/// The sample with another body of `verify`.
inline std::string sample_verified_by(const std::string& verify)
{
    return sample_with("  expected:\n    y: 2 * x[i] + 1\n", verify);
}

/// A folder with the sample's kernel, which reads `tile` but not `block`.
class CampaignFolder : public ScratchFolder {
public:
    CampaignFolder()
    {
        write("k.cl", "kernel void k(global float* y, global const float* x, int count) { y[0] = tile; }\n");
    }

    [[nodiscard]] CampaignFile parse(const std::string& text, Overrides overrides = {}) const
    {
        return CampaignFile::parse(text, path() / "c.yaml", std::move(overrides));
    }

    [[nodiscard]] std::shared_ptr<const Problem> bind(const std::string& text, Overrides overrides = {},
                                                      std::uint64_t seed = 1) const
    {
        const CampaignFile campaign = parse(text, std::move(overrides));
        return campaign.bind(campaign.combinations().front(), campaign_test_device(), seed);
    }

    /// Of the default configuration, unless one is given.
    [[nodiscard]] Plan plan(const std::string& text, const Configuration& values = {}) const
    {
        const auto problem = bind(text);
        return problem->plan(values.empty() ? problem->default_config()
                                            : problem->space().find(values).value());
    }

    [[nodiscard]] std::string parse_error(const std::string& text, const Overrides& overrides = {}) const
    {
        return error_of([&] { (void)parse(text, overrides); });
    }

    [[nodiscard]] std::string bind_error(const std::string& text, const Overrides& overrides = {}) const
    {
        return error_of([&] { (void)bind(text, overrides); });
    }
};

template <class T>
Array array_of(Scalar scalar, const std::vector<T>& values, Shape shape = {})
{
    Array array = Array::zeros({scalar}, shape.empty() ? Shape{values.size()} : std::move(shape));
    std::memcpy(array.bytes.data(), values.data(), array.bytes.size());
    return array;
}

inline std::vector<double> numbers_in(const Array& array)
{
    std::vector<double> numbers(array.scalar_count());
    for (std::size_t i = 0; i < array.scalar_count(); ++i)
        numbers[i] = array.get(i);
    return numbers;
}

}  // namespace hone::detail
