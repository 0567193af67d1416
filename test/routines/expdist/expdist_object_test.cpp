#include <future>

#include "routines/expdist/expdist_trial.hpp"
#include "routines/expdist/plan.hpp"

namespace hone::detail {
namespace {

TEST_CASE("one object serves clouds of changing sizes, and changes kernel at its capacity")
{
    Random random(1);
    const ExpDistOptions options{.capacity = 6};
    ExpDist expdist(expdist_queue(), options);
    (void)CloudPair::random(1, 1, 2, random).cost(expdist);
    const ExpDistConfig t = ExpDistConfig::of(expdist.choice().config);
    const std::uint64_t tile_a = t.block_size_x * t.tile_size_x * t.vector_width,
                        tile_b = t.block_size_y * t.tile_size_y;
    const std::vector<std::tuple<std::uint64_t, std::uint64_t, bool>> calls{
        {3 * tile_a, 2 * tile_b, false},
        {3 * tile_a + 1, 2 * tile_b, true},
        {5, 7, false},
        {1, 6 * tile_b + 1, true},
        {6 * tile_a, 1, false},
        {5, 7, false}};
    for (const auto& [m, n, is_column] : calls) {
        const CloudPair pair = CloudPair::random(m, n, 2, random);
        check_close(expdist.cost(pair.a.view(), pair.b.view()), pair.expected(options));
        CHECK(expdist.used_column_kernel() == is_column);
    }
}

TEST_CASE("the program depends on no size")
{
    const ExpDistConfig tuning{32, 4, 4, 64};
    const ExpDistProblem small{.m = 1, .n = 1, .dim = 3},
        large{
            .m = 99999, .n = 77777, .dim = 3, .capacity = 0, .motion = ExpDistMotion::moves, .transforms = 9};
    CHECK(expdist_plan(small, tuning, {}).programs[0].key() ==
          expdist_plan(large, tuning, {}).programs[0].key());
}

TEST_CASE("buffers serve as well as host memory, on an out-of-order queue too")
{
    const cl::CommandQueue queue(tested_device().context, tested_device().device,
                                 CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const CloudPair pair = CloudPair::ragged(3);
    const DeviceCloud a(pair.a), b(pair.b);
    ExpDist first(queue, {.dim = 3});
    check_close(first.cost_with_rotated_scales(a.view, b.view, pair.rotation), ragged_costs[1][0]);
    ExpDist second = std::move(first);
    check_close(second.cost_with_rotated_scales(a.view, pair.b.view(), pair.rotation), ragged_costs[1][0]);
    check_close(second.cost(pair.a.view(), b.view), CloudPair{pair.a, pair.b}.expected({.dim = 3}));
}

TEST_CASE("a call waits for a write that is held up in an out-of-order queue")
{
    const cl::CommandQueue queue(tested_device().context, tested_device().device,
                                 CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const CloudPair pair = CloudPair::ragged(2);
    std::vector<double> zeros(pair.b.coordinates.size());
    const std::size_t bytes = std::span(zeros).size_bytes();
    const cl::Buffer coordinates(tested_device().context, CL_MEM_COPY_HOST_PTR, bytes, zeros.data());
    const PointCloud b{pair.b.count, coordinates(), pair.b.scales};
    ExpDist expdist(queue);
    CHECK(std::abs(expdist.cost(pair.a.view(), b) - ragged_costs[0][0]) > 1);

    cl::UserEvent gate(tested_device().context);
    const std::vector<cl::Event> waits{gate};
    check(queue.enqueueWriteBuffer(coordinates, CL_FALSE, 0, bytes, pair.b.coordinates.data(), &waits),
          "writing");
    auto cost = std::async(std::launch::async, [&] { return expdist.cost(pair.a.view(), b); });
    CHECK(cost.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout);
    check(gate.setStatus(CL_COMPLETE), "opening the gate");
    check_close(cost.get(), ragged_costs[0][0]);
}

TEST_CASE("an object that was moved from says so, and can be assigned to")
{
    const CloudPair pair = CloudPair::ragged(2);
    std::vector<ExpDist> objects;
    objects.emplace_back(expdist_queue());
    ExpDist taken = std::move(objects[0]);
    CHECK_CONTAINS(error_of([&] { (void)pair.cost(objects[0]); }), "has been moved from");
    CHECK_CONTAINS(error_of([&] { (void)objects[0].choice(); }), "has been moved from");
    objects[0] = std::move(taken);
    check_close(pair.cost(objects[0]), ragged_costs[0][0]);
}

TEST_CASE("a batch gives each transform the cost of the moved cloud, in as many rounds as the capacity takes")
{
    Random random(2);
    for (const int dim : {2, 3}) {
        std::vector<RigidTransform> transforms(7);
        for (RigidTransform& transform : transforms)
            transform = dim == 2
                            ? RigidTransform::planar(random.uniform(0, 6), random.uniform(), random.uniform())
                            : RigidTransform{oblique_rotation, {random.uniform(), -0.5, random.uniform()}};
        transforms[3] = RigidTransform::planar(2, 0.5, -0.25);
        const CloudPair pair = CloudPair::random(7, 45, dim, random);
        for (const std::uint64_t capacity : {1'000'000, 3, 0}) {
            const ExpDistOptions options{.dim = dim, .normalised = true, .capacity = capacity};
            ExpDist expdist(expdist_queue(), options);
            const std::vector<double> costs = expdist.costs(pair.a.view(), pair.b.view(), transforms);
            REQUIRE(costs.size() == transforms.size());
            for (std::size_t i = 0; i < costs.size(); ++i)
                check_close(costs[i], pair.moved(transforms[i]).expected(options));
            check_close(expdist.cost(pair.a.view(), pair.b.view(), transforms[5]), costs[5]);
        }
    }
}

TEST_CASE("a planar transform turns anticlockwise, and one that is not finite spoils only its own cost")
{
    const TrialCloud a{1, {3, 1}, {0.5}}, b{1, {1, 0}, {0.5}};
    const std::array transforms{RigidTransform::planar(std::nan(""), 0, 0),
                                RigidTransform::planar(std::acos(0.0), 3, 0)};
    const std::vector<double> costs = ExpDist(expdist_queue()).costs(a.view(), b.view(), transforms);
    CHECK(std::isnan(costs[0]));
    check_close(costs[1], 1);
}

TEST_CASE("a transform that stretches or shears is refused, and a mirror or a rounded rotation is not")
{
    for (const int dim : {2, 3}) {
        ExpDist expdist(expdist_queue(), {.dim = dim});
        const auto error_with = [&](const std::array<double, 9>& rotation) {
            return error_of(
                [&] { (void)expdist.costs({}, {}, std::vector<RigidTransform>{{}, {rotation}}); });
        };
        CHECK_CONTAINS(error_with({1, 0, 0, 0, 1.001, 0, 0, 0, 1}), "transform 1 is not rigid");
        CHECK_CONTAINS(error_with({1, 0, 0, 0.6, 0.8, 0, 0, 0, 1}), "rows 0 and 1 of its rotation is 0.6");
        CHECK_CONTAINS(error_with({}), "is not rigid");
        CHECK(expdist.cost({}, {}, {{0.70711, 0.70711, 0, 0.70711, -0.70711, 0, 0, 0, 1}}) == 0);
    }
}

TEST_CASE("nine ready values a point stand in for the rotation, and need not be symmetric")
{
    const ExpDistOptions options{.dim = 3, .normalised = true};
    ExpDist expdist(expdist_queue(), options);
    CloudPair pair = CloudPair::ragged(3);
    check_close(pair.cost(expdist), ragged_costs[1][1]);
    const std::vector<double> variances = std::exchange(pair.b.scales, std::vector<double>(9 * pair.b.count));
    for (std::size_t i = 0; i < pair.b.scales.size(); ++i)
        for (std::size_t k = 0; k < 3; ++k)
            pair.b.scales[i] += oblique_rotation.at(i % 9 / 3 * 3 + k) * variances[i / 9 * 2 + k / 2] *
                                oblique_rotation.at(i % 3 * 3 + k);
    check_close(expdist.cost(pair.a.view(), pair.b.view()), ragged_costs[1][1]);

    // S = ((2, 1, 0), (-1, 2, 0), (0, 0, 2)) has a determinant of 10, and d = (1, 2, 1) gives 10 / 5 + 1 / 2.
    const TrialCloud a{1, {1, 2, 1}, {1, 1}}, b{1, {0, 0, 0}, {1, 1, 0, -1, 1, 0, 0, 0, 1}};
    check_close(expdist.cost(a.view(), b.view()), std::exp(-2.5) / std::sqrt(10.0));

    Random random(3);
    pair = CloudPair::random(30, 41, 3, random, true);
    check_close(pair.cost(expdist), pair.expected(options));

    for (const double wrong : {5.0, std::nan("")}) {
        pair.b.scales[9 * 40 + 5] = wrong;
        const DeviceCloud on_device(pair.b);
        for (const PointCloud& cloud : {pair.b.view(), on_device.view})
            CHECK_CONTAINS(error_of([&] { (void)expdist.cost(pair.a.view(), cloud); }),
                           "b.scales: the nine values of point 40");
    }
}

TEST_CASE("an empty cloud costs 0")
{
    const CloudPair pair = CloudPair::ragged(2);
    ExpDist expdist(expdist_queue());
    CHECK(expdist.cost({}, pair.b.view()) == 0);
    CHECK(expdist.cost(pair.a.view(), TrialCloud{}.view()) == 0);
    CHECK(expdist.costs({}, {}, std::vector<RigidTransform>(2)) == std::vector{0.0, 0.0});
    CHECK(expdist.costs(pair.a.view(), pair.b.view(), {}).empty());
}

TEST_CASE("a variance that is not positive is named, on the host and in a buffer")
{
    for (const int dim : {2, 3}) {
        ExpDist expdist(expdist_queue(), {.dim = dim});
        for (const double variance : {0.0, -1e-3, std::nan(""), HUGE_VAL, 1e-320}) {
            for (const int place : {0, 1, 2}) {
                CloudPair pair = CloudPair::ragged(dim);
                (place == 0   ? pair.a.scales.front()
                 : place == 1 ? pair.a.scales.back()
                              : pair.b.scales.back()) = variance;
                const std::string message = fmt::format(
                    "{} has the variance {}",
                    std::array{"a.scales: point 0", "a.scales: point 102", "b.scales: point 58"}.at(place),
                    variance);
                const DeviceCloud a(pair.a), b(pair.b);
                CHECK_CONTAINS(error_of([&] { (void)pair.cost(expdist); }), message);
                CHECK_CONTAINS(
                    error_of([&] { (void)expdist.cost_with_rotated_scales(a.view, b.view, pair.rotation); }),
                    message);
            }
        }
        check_close(CloudPair::ragged(dim).cost(expdist), ragged_costs.at(dim - 2)[0]);
    }
}

TEST_CASE("shapes and options that do not match are named")
{
    const CloudPair flat = CloudPair::ragged(2), solid = CloudPair::ragged(3);
    const DeviceCloud buffers(flat.a);
    const auto error_with = [&](const ExpDistOptions& options, const PointCloud& a, const PointCloud& b) {
        return error_of([&] { (void)ExpDist(expdist_queue(), options).cost(a, b); });
    };
    const PointCloud a = flat.a.view(), b = flat.b.view();
    CHECK_CONTAINS(error_with({}, a, solid.b.view()),
                   "b.coordinates has 177 values, but its shape of (2, 59) takes 118");
    CHECK_CONTAINS(error_with({}, {103, flat.a.coordinates, flat.b.scales}, b), "a.scales has 59 values");
    CHECK_CONTAINS(error_with({}, {0, flat.a.coordinates, flat.a.scales}, b), "a.coordinates has 206 values");
    CHECK_CONTAINS(error_with({.dim = 3}, buffers.view, solid.b.view()),
                   "a.coordinates needs a buffer of 2472 bytes");
    CHECK_CONTAINS(error_with({}, a, {.count = 1}), "b.coordinates has no buffer");
    CHECK_CONTAINS(error_with({}, a, {.count = 1ULL << 31}), "at most");
    CHECK_CONTAINS(error_with({}, a, {.has_covariances = true}), "are for 3D");
    CHECK_CONTAINS(error_with({.dim = 3}, {.has_covariances = true}, {}), "only b");
    CHECK_CONTAINS(error_with({.dim = -1}, a, b), "'dim' is 2 or 3, not -1");
    CHECK_CONTAINS(error_with({.type = ElementType::float16}, a, b), "float64 or float32");
    CHECK_CONTAINS(error_with({.config = {{"block", 4}}}, {}, {}), "no parameter 'block'");
    CHECK_CONTAINS(error_with({.config = {{"block_size_x", 3}}}, {}, {}), "3 is not among the values");
    CHECK_CONTAINS(
        error_of([&] { (void)ExpDist(expdist_queue()).cost_with_rotated_scales(a, b, oblique_rotation); }),
        "transform 0 leaves the plane");
    const std::array<RigidTransform, 1> transforms;
    cl_event event = nullptr;
    for (const ExpDistOptions& options : std::vector<ExpDistOptions>{{.transforms = transforms},
                                                                     {.rotates_scales_only = true},
                                                                     {.result_offset = 1},
                                                                     {.after = {&event, 1}},
                                                                     {.done = &event}})
        CHECK_CONTAINS(error_with(options, a, b), "are options of the function expdist");
    CHECK_CONTAINS(error_of([] { const ExpDist none(cl_command_queue{}); }), "needs a command queue");
}

}  // namespace
}  // namespace hone::detail
