#include <algorithm>
#include <future>
#include <latch>

#include "routines/expdist/expdist_trial.hpp"
#include "support/routine_calls.hpp"

namespace hone::detail {
namespace {

/// No cost is negative.
constexpr double unwritten = -7;

cl::Buffer unwritten_costs(std::size_t count)
{
    return buffer_with(expdist_queue(), std::vector(count, unwritten));
}

std::vector<double> costs_in(const cl::Buffer& result)
{
    return content_of<double>(expdist_queue(), result);
}

cl::CommandQueue new_expdist_queue(bool is_out_of_order)
{
    return {tested_device().context, tested_device().device,
            is_out_of_order ? cl_command_queue_properties{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE} : 0};
}

std::vector<RigidTransform> random_transforms(std::size_t count, int dim, Random& random)
{
    std::vector<RigidTransform> transforms(count);
    for (RigidTransform& transform : transforms)
        transform = dim == 2
                        ? RigidTransform::planar(random.uniform(0, 6), random.uniform(), random.uniform())
                        : RigidTransform{oblique_rotation, {random.uniform(), -0.5, random.uniform()}};
    return transforms;
}

TEST_CASE("the function gives the known costs, from buffers and from the host, with either kernel")
{
    for (const int dim : {2, 3}) {
        for (const bool normalised : {false, true}) {
            for (const auto& [pair, costs] : {std::pair{CloudPair::ragged(dim), ragged_costs},
                                              {CloudPair::constant(2003, 1009, dim), constant_costs}}) {
                const std::array transforms{RigidTransform{pair.rotation}};
                ExpDistOptions options{.dim = dim,
                                       .normalised = normalised,
                                       .transforms = transforms,
                                       .rotates_scales_only = true};
                const DeviceCloud a(pair.a), b(pair.b);
                const cl::Buffer result = unwritten_costs(2);
                expdist(expdist_queue(), a.view, b.view, result, options);
                options.capacity = 0;
                options.result_offset = 1;
                expdist(expdist_queue(), pair.a.view(), pair.b.view(), result, options);
                for (const double cost : costs_in(result))
                    check_close(cost, costs.at(dim - 2).at(normalised ? 1 : 0));
            }
        }
    }
}

TEST_CASE("the function writes a float in single precision, and takes covariances")
{
    Random random(4);
    const CloudPair made = CloudPair::random(30, 41, 3, random, true), pair{made.a, made.b};
    const ExpDistOptions options{.dim = 3, .type = ElementType::float32, .result_offset = 1};
    const cl::Buffer result = buffer_with(expdist_queue(), std::vector(3, -7.0F));
    expdist(expdist_queue(), pair.a.view(), pair.b.view(), result, options);
    const std::vector<float> costs = content_of<float>(expdist_queue(), result);
    check_close(costs[1], pair.expected(options), 1e-5);
    CHECK(costs[0] == -7);
    CHECK(costs[2] == -7);
}

TEST_CASE("each transform's cost lands at the offset, in as many rounds as the capacity takes")
{
    Random random(5);
    for (const int dim : {2, 3}) {
        const std::vector<RigidTransform> transforms = random_transforms(7, dim, random);
        const CloudPair pair = CloudPair::random(7, 45, dim, random);
        for (const auto& [capacity, offset] :
             std::vector<std::pair<std::uint64_t, std::uint64_t>>{{1'000'000, 0}, {3, 0}, {3, 5}, {0, 1}}) {
            const ExpDistOptions options{
                .dim = dim, .capacity = capacity, .transforms = transforms, .result_offset = offset};
            const cl::Buffer result = unwritten_costs(13);
            expdist(expdist_queue(), pair.a.view(), pair.b.view(), result, options);
            const std::vector<double> costs = costs_in(result);
            for (std::size_t i = 0; i < transforms.size(); ++i)
                check_close(costs[offset + i], pair.moved(transforms[i]).expected(options));
            CHECK(std::ranges::count(costs, unwritten) == 6);
        }
    }
}

TEST_CASE("several transforms can each rotate the scales alone")
{
    Random random(6);
    const CloudPair pair = CloudPair::random(7, 45, 3, random);
    const std::array transforms{RigidTransform{{0, 0, 1, 1, 0, 0, 0, 1, 0}, {1, 2, 3}},
                                RigidTransform{oblique_rotation, {3, 2, 1}}};
    const ExpDistOptions options{.dim = 3, .transforms = transforms, .rotates_scales_only = true};
    const cl::Buffer result = unwritten_costs(2);
    expdist(expdist_queue(), pair.a.view(), pair.b.view(), result, options);
    for (std::size_t i = 0; const double cost : costs_in(result))
        check_close(cost, CloudPair{pair.a, pair.b, transforms.at(i++).rotation}.expected(options));
}

TEST_CASE("the function returns while its events are pending, and is then done with the host's memory")
{
    for (const bool is_out_of_order : {false, true}) {
        for (const std::size_t count : {0, 7}) {
            INFO("out of order: ", is_out_of_order, ", transforms: ", count);
            const cl::CommandQueue queue = new_expdist_queue(is_out_of_order);
            Random random(7);
            const CloudPair pair = CloudPair::random(7, 45, 2, random);
            const std::vector<RigidTransform> transforms = random_transforms(count, 2, random);
            const cl::Buffer coordinates = buffer_with(queue, std::vector(pair.b.coordinates.size(), 0.0)),
                             result = unwritten_costs(std::max<std::size_t>(count, 1));

            CloudPair lent = pair;
            std::vector<RigidTransform> lent_transforms = transforms;
            const PointCloud a = lent.a.view(), b{pair.b.count, coordinates(), lent.b.scales};
            cl::UserEvent gate(tested_device().context);
            cl::Event done;
            const ExpDistOptions options{
                .capacity = 3, .transforms = lent_transforms, .after = {&gate(), 1}, .done = &done()};
            prepare_expdist(queue, a, b, options);
            auto call = std::async(std::launch::async, [&] { expdist(queue, a, b, result, options); });
            if (call.wait_for(std::chrono::seconds(60)) != std::future_status::ready) {
                gate.setStatus(CL_COMPLETE);
                FAIL("the call blocks");
            }
            call.get();
            queue.flush();

            for (std::vector<double>* values : {&lent.a.coordinates, &lent.a.scales, &lent.b.scales})
                std::ranges::fill(*values, 9);
            std::ranges::fill(lent_transforms, RigidTransform{});
            expdist_queue().enqueueWriteBuffer(coordinates, CL_TRUE, 0,
                                               std::span(pair.b.coordinates).size_bytes(),
                                               pair.b.coordinates.data());
            CHECK(done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE);
            CHECK(costs_in(result).front() == unwritten);
            gate.setStatus(CL_COMPLETE);
            REQUIRE(done.wait() == CL_SUCCESS);
            for (std::size_t i = 0; const double cost : costs_in(result))
                check_close(cost, (count == 0 ? pair : pair.moved(transforms[i++])).expected(options));
        }
    }
}

TEST_CASE("threads share the function, its queues and one result")
{
    constexpr std::size_t threads = 4, calls = 20;
    Random random(8);
    // Two threads have each size, so that they share a launcher and its scratch memory.
    std::vector<CloudPair> pairs;
    pairs.reserve(threads);
    for (std::size_t thread = 0; thread < threads; ++thread)
        pairs.push_back(CloudPair::random(60 + thread / 2, 90, 2, random));
    const std::vector<RigidTransform> transforms = random_transforms(calls, 2, random);

    for (const bool is_out_of_order : {false, true}) {
        const cl::CommandQueue queue = new_expdist_queue(is_out_of_order);
        const cl::Buffer result = unwritten_costs(threads * calls);
        std::latch start(threads);
        std::vector<std::future<void>> running;
        running.reserve(threads);
        for (std::size_t thread = 0; thread < threads; ++thread)
            running.push_back(std::async(std::launch::async, [&, thread] {
                start.arrive_and_wait();
                for (std::size_t i = 0; i < calls; ++i)
                    expdist(queue, pairs[thread].a.view(), pairs[thread].b.view(), result,
                            {.transforms = {&transforms[i], 1}, .result_offset = thread * calls + i});
            }));
        for (auto& thread : running)
            thread.get();
        REQUIRE(queue.finish() == CL_SUCCESS);
        const std::vector<double> costs = costs_in(result);
        for (std::size_t i = 0; i < costs.size(); ++i)
            check_close(costs[i], pairs[i / calls].moved(transforms[i % calls]).expected({}));
    }
}

TEST_CASE("the function writes 0 for an empty cloud, and still gives its event")
{
    const CloudPair pair = CloudPair::ragged(2);
    const cl::Buffer result = unwritten_costs(6);
    const std::array<RigidTransform, 2> transforms;
    cl::Event done;
    expdist(expdist_queue(), {}, pair.b.view(), result);
    expdist(expdist_queue(), pair.a.view(), TrialCloud{}.view(), result, {.result_offset = 1});
    expdist(expdist_queue(), {}, {}, result, {.transforms = transforms, .result_offset = 3, .done = &done()});
    REQUIRE(done.wait() == CL_SUCCESS);
    CHECK(costs_in(result) == std::vector<double>{0, 0, unwritten, 0, 0, unwritten});
}

TEST_CASE("a bad variance makes the function's costs NaN from a buffer, and is refused on the host")
{
    const std::array<RigidTransform, 2> transforms;
    for (const int dim : {2, 3}) {
        for (const double variance : {0.0, -1e-3, std::nan(""), HUGE_VAL, 1e-320}) {
            for (const bool is_of_a : {true, false}) {
                CloudPair pair = CloudPair::ragged(dim);
                (is_of_a ? pair.a : pair.b).scales.back() = variance;
                const ExpDistOptions options{.dim = dim, .transforms = transforms};
                const cl::Buffer result = unwritten_costs(2);
                CHECK_CONTAINS(error_of([&] {
                                   expdist(expdist_queue(), pair.a.view(), pair.b.view(), result, options);
                               }),
                               is_of_a ? "a.scales: point 102" : "b.scales: point 58");
                expdist(expdist_queue(), DeviceCloud(pair.a).view, DeviceCloud(pair.b).view, result, options);
                for (const double cost : costs_in(result))
                    CHECK(std::isnan(cost));
            }
        }
    }
}

TEST_CASE("a call of the function that does not fit is refused, and nothing is written")
{
    const CloudPair pair = CloudPair::ragged(2);
    const DeviceCloud on_device(pair.a);
    const PointCloud a = on_device.view, b = pair.b.view();
    const cl::Buffer result = unwritten_costs(4),
                     foreign(cl::Context(tested_device().device), CL_MEM_READ_WRITE, 64);
    const auto refusal = [&](const PointCloud& left, cl_mem place, const ExpDistOptions& options = {}) {
        return error_of([&] { expdist(expdist_queue()(), left, b, place, options); });
    };
    const std::vector<RigidTransform> five(5), stretch{{}, {{2, 0, 0, 0, 1, 0, 0, 0, 1}}};
    CHECK_CONTAINS(refusal(a, nullptr), "the result has no buffer");
    CHECK_CONTAINS(refusal(a, on_device.scales()), "CL_MEM_READ_ONLY");
    CHECK_CONTAINS(refusal(a, foreign()), "another context");
    CHECK_CONTAINS(refusal(a, result(), {.result_offset = 4}), "the result needs a buffer of 40 bytes");
    CHECK_CONTAINS(refusal(a, result(), {.transforms = five}), "the result needs a buffer of 40 bytes");
    CHECK_CONTAINS(refusal(a, result(), {.result_offset = ~0ULL}), "no buffer holds the result");
    CHECK_CONTAINS(refusal({1, result(), a.scales}, result(), {.result_offset = 1}),
                   "the result overlaps a.coordinates");
    CHECK_CONTAINS(refusal({104, a.coordinates, a.scales}, result()), "a.coordinates needs a buffer of 1664");
    CHECK_CONTAINS(refusal({103, a.coordinates}, result()), "a.scales has no buffer");
    CHECK_CONTAINS(refusal(a, result(), {.transforms = stretch}), "transform 1 is not rigid");
    CHECK_CONTAINS(refusal(a, result(), {.type = ElementType::int32}), "float64 or float32");
    CHECK_CONTAINS(refusal(a, result(), {.config = {{"block", 4}}}), "no parameter 'block'");
    CHECK_CONTAINS(refusal(a, result(), {.config = {{"block_size_x", 3}}}),
                   "forced configuration cannot run");
    CHECK_CONTAINS(error_of([&] { expdist(nullptr, b, b, result()); }), "no command queue");
    CHECK(costs_in(result) == std::vector(4, unwritten));
}

TEST_CASE("the result may follow a cloud in its buffer")
{
    const TrialCloud b{1, {3, 0}, {0.5}};
    const cl::Buffer shared = buffer_with(expdist_queue(), std::vector<double>{3, 1, unwritten});
    expdist(expdist_queue(), {1, shared(), b.scales}, b.view(), shared, {.result_offset = 2});
    check_close(costs_in(shared)[2], std::exp(-1.0));
}

TEST_CASE("preparing tells the configuration, which a call's options can force")
{
    const CloudPair pair = CloudPair::ragged(2);
    const ExpDistOptions options{.config = {{"tile_size_x", 3}}};
    CHECK(prepare_expdist(expdist_queue(), pair.a.view(), pair.b.view()).match != Match::forced);
    const Choice choice = prepare_expdist(expdist_queue(), pair.a.view(), pair.b.view(), options);
    CHECK(choice.match == Match::forced);
    CHECK(choice.config.at("tile_size_x").as_int() == 3);
    const cl::Buffer result = unwritten_costs(1);
    expdist(expdist_queue(), pair.a.view(), pair.b.view(), result, options);
    check_close(costs_in(result)[0], ragged_costs[0][0]);
}

}  // namespace
}  // namespace hone::detail
