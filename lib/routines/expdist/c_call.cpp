#include <algorithm>

#include "base/vector_of.hpp"
#include "hone/expdist.hpp"
#include "runtime/c_calls.hpp"

struct hone_expdist {
    hone::ExpDist overlap;
};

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

hone_status hone_expdist_open(cl_command_queue queue, hone_type type, int dim, int normalised,
                              hone_expdist** expdist)
{
    using namespace hone::detail;
    return open_handle(expdist, [&] {
        return hone_expdist{
            hone::ExpDist(queue, {.dim = dim, .normalised = normalised != 0, .type = element_type_of(type)})};
    });
}

hone_status hone_expdist_costs(hone_expdist* expdist, const hone_point_cloud* a, const hone_point_cloud* b,
                               size_t transform_count, const hone_rigid_transform* transforms, double* costs)
{
    using namespace hone::detail;
    return with_status([&] {
        hone::ExpDist& overlap = pointed_to(expdist, "the ExpDist").overlap;
        double& first = pointed_to(costs, "the place for the costs");
        const auto moves =
            vector_of(items_of(transforms, transform_count, "the list of transforms"), transform_of);
        if (moves.empty())
            first = overlap.cost(cloud_of(a, "A"), cloud_of(b, "B"));
        else
            std::ranges::copy(overlap.costs(cloud_of(a, "A"), cloud_of(b, "B"), moves), &first);
    });
}

void hone_expdist_close(hone_expdist* expdist)
{
    delete expdist;
}
