#include <array>

#include "base/vector_of.hpp"
#include "hone/expdist.hpp"
#include "runtime/c_calls.hpp"

namespace hone::detail {
namespace {

PointCloud cloud_of(const hone_point_cloud* pointer, const char* name)
{
    const hone_point_cloud& given = pointed_to(pointer, name);
    return {given.count, given.coordinates, given.scales, given.has_covariances != 0};
}

RigidTransform transform_of(const hone_rigid_transform& given)
{
    return {std::to_array(given.rotation), std::to_array(given.translation)};
}

}  // namespace
}  // namespace hone::detail

hone_status hone_expdist(cl_command_queue queue, const hone_point_cloud* a, const hone_point_cloud* b,
                         cl_mem result, const hone_expdist_options* options, cl_uint after_count,
                         const cl_event* after, cl_event* done)
{
    using namespace hone::detail;
    return with_status([&] {
        const hone_expdist_options given = options != nullptr ? *options : hone_expdist_options{};
        const auto transforms = vector_of(
            items_of(given.transforms, given.transform_count, "the list of transforms"), transform_of);
        hone::expdist(queue, cloud_of(a, "A"), cloud_of(b, "B"), result,
                      {.dim = given.dim != 0 ? given.dim : hone::ExpDistOptions{}.dim,
                       .normalised = given.normalised != 0,
                       .type = element_type_of(given.type),
                       .transforms = transforms,
                       .rotates_scales_only = given.rotates_scales_only != 0,
                       .result_offset = given.result_offset,
                       .after = items_of(after, after_count, "the wait list"),
                       .done = done});
    });
}
