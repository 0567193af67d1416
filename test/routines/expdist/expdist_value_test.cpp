#include <algorithm>

#include "base/os/system.hpp"
#include "campaign/campaign.hpp"
#include "routines/expdist/expdist_trial.hpp"
#include "routines/expdist/plan.hpp"
#include "routines/registry.hpp"
#include "support/hone_cli.hpp"

namespace hone::detail {
namespace {

std::string describe_options(const ExpDistOptions& options)
{
    return fmt::format("dim {}, normalised {}, double {}, capacity {}, {}", options.dim, options.normalised,
                       options.type == ElementType::float64, options.capacity, to_string(options.config));
}

void check_known_costs(const ExpDistOptions& options)
{
    INFO(describe_options(options));
    const double tolerance = options.type == ElementType::float64 ? 1e-10 : 1e-5;
    ExpDist expdist(expdist_queue(), options);
    check_close(CloudPair::ragged(options.dim).cost(expdist),
                ragged_costs.at(options.dim - 2).at(options.normalised ? 1 : 0), tolerance);
    check_close(CloudPair::constant(2003, 1009, options.dim).cost(expdist),
                constant_costs.at(options.dim - 2).at(options.normalised ? 1 : 0), tolerance);
    CHECK(expdist.used_column_kernel() == (options.capacity == 0));
}

/// One pair at ever greater distances, up to where its term nears the least normal number. No error can
/// average out here.
void check_single_terms(ExpDist& expdist, const ExpDistOptions& options, Random& random)
{
    const bool is_double = options.type == ElementType::float64;
    CloudPair pair = CloudPair::random(1, 1, options.dim, random);
    std::ranges::fill(pair.b.coordinates, 0);
    std::vector<RigidTransform> steps;
    std::vector<double> expected;
    for (int i = 0;; ++i) {
        const RigidTransform step{pair.rotation, {i / 32.0, i / -128.0, (options.dim - 2) * i / 64.0}};
        const double term = pair.moved(step).expected(options);
        if (term < (is_double ? 1e-306 : 1e-36))
            break;
        steps.push_back(step);
        expected.push_back(term);
    }
    REQUIRE(steps.size() > 50);
    const std::vector<double> got = expdist.costs(pair.a.view(), pair.b.view(), steps);
    for (std::size_t i = 0; i < steps.size(); ++i)
        check_close(got[i], expected[i], is_double ? 5e-12 : 1e-4);
}

/// Ways to make ordinary clouds extreme.
Named<CloudPair> extreme_clouds(const CloudPair& ordinary, bool is_double)
{
    Named<CloudPair> cases;
    const auto add = [&](const std::string& name) -> CloudPair& {
        cases.set(name, ordinary);
        return cases.at(name);
    };
    const auto shift = [](TrialCloud& cloud, double distance) {
        for (double& value : std::span(cloud.coordinates).first(cloud.count))
            value += distance;
    };
    for (const double unit : is_double ? std::vector{1e-95, 1e-40, 1e-9, 1e9, 1e90, 1e150}
                                       : std::vector{1e-11, 1e-8, 1e4, 1e10}) {
        // Far apart, where only the normalisation keeps the cost in range.
        for (const double distance : {0.0, is_double ? 26.0 : 10.0}) {
            CloudPair& pair = add(fmt::format("a unit of {} and a distance of {}", unit, distance));
            shift(pair.b, distance);
            for (TrialCloud* cloud : {&pair.a, &pair.b}) {
                for (double& value : cloud->coordinates)
                    value *= unit;
                for (double& value : cloud->scales)
                    value *= unit * unit;
            }
        }
    }
    for (const double distance : {5.0, 15.0, 1e3, 1e11, is_double ? 1e40 : 1e20, is_double ? 1e308 : 1e38})
        shift(add(fmt::format("a distance of {}", distance)).b, distance);
    CloudPair& offset = add("a common offset");
    shift(offset.a, is_double ? 1e12 : 1e5);
    shift(offset.b, is_double ? 1e12 : 1e5);
    add("an outlier").b.coordinates.back() = is_double ? -1e300 : -1e37;

    const std::size_t columns = ordinary.a.scales.size() / ordinary.a.count;
    for (const double variance :
         is_double ? std::vector{1e-300, 1e-29, 1e29, 1e300} : std::vector{1e-37, 1e-4, 1e3, 1e37}) {
        std::fill_n(add(fmt::format("a first variance of {}", variance)).a.scales.begin(), columns, variance);
        CloudPair& pair = add(fmt::format("last variances of {}", variance));
        std::fill_n(pair.a.scales.rbegin(), columns, variance);
        std::fill_n(pair.b.scales.rbegin(), columns, variance);
    }
    if (columns == 2) {
        CloudPair& needles = add("long, thin Gaussians");
        for (std::size_t i = 1; i < needles.b.scales.size(); i += 2)
            needles.b.scales[i] *= is_double ? 1e4 : 30;
    }
    return cases;
}

void check_extremes(const ExpDistOptions& options)
{
    INFO(describe_options(options));
    const bool is_double = options.type == ElementType::float64;
    Random random(7);
    ExpDist expdist(expdist_queue(), options);
    check_single_terms(expdist, options, random);

    const CloudPair ordinary = CloudPair::random(37, 21, options.dim, random);
    for (const auto& entry : extreme_clouds(ordinary, is_double)) {
        INFO(entry.first);
        const double got = entry.second.cost(expdist), expected = entry.second.expected(options);
        if (expected < (is_double ? 1e-306 : 1e-33))
            CHECK(std::abs(got - expected) <= (is_double ? 1e-316 : 1e-35));
        else
            check_close(got, expected, is_double ? 1e-10 : 1e-4);
    }
    for (const double value : {std::nan(""), -std::nan(""), HUGE_VAL, -HUGE_VAL}) {
        for (const auto cloud : {&CloudPair::a, &CloudPair::b}) {
            CloudPair pair = ordinary;
            (pair.*cloud).coordinates.back() = value;
            CHECK(std::isnan(pair.cost(expdist)));
        }
    }
}

/// A configuration of the campaign's space on this device, with the kind of problem going by `number`.
ExpDistOptions sampled_options(int number, bool covariances, Random& random)
{
    ExpDistOptions options{.dim = covariances ? 3 : 2 + number % 2,
                           .normalised = number / 2 % 2 == 1,
                           .type = number % 5 == 3 ? ElementType::float32 : ElementType::float64,
                           .capacity = number % 3 == 1 ? 0U : 1'000'000U};
    const auto file = CampaignFile::parse(
        fmt::format("name: expdist\nroutine: expdist\nvariables: {{dim: {}, precision: {}, covariances: {}}}",
                    options.dim, options.type == ElementType::float64 ? "double" : "single", covariances),
        "sample.yaml", {.routines = routine_kinds()});
    const auto problem = file.bind(file.combinations()[0], tested_device().info, 1);
    options.config = problem->space().values(problem->space().sample(random));
    return options;
}

void check_sampled_configuration(int number)
{
    Random random(number);
    const bool covariances = number % 7 == 2;
    const ExpDistOptions options = sampled_options(number, covariances, random);
    INFO(describe_options(options));
    const ExpDistConfig t = ExpDistConfig::of(options.config);
    const std::uint64_t tile_a = t.block_size_x * t.tile_size_x * t.vector_width,
                        tile_b = t.block_size_y * t.tile_size_y;
    ExpDist expdist(expdist_queue(), options);
    const std::vector<std::pair<std::uint64_t, std::uint64_t>> sizes{{1, 1},
                                                                     {tile_a, 3},
                                                                     {2, tile_b},
                                                                     {2 * tile_a + 1, 1 + random.below(90)},
                                                                     {1 + random.below(90), 2 * tile_b + 1}};
    const double tolerance = options.type == ElementType::float64 ? 1e-10 : 1e-5;
    for (const auto& [m, n] : sizes) {
        const CloudPair pair = CloudPair::random(m, n, options.dim, random, covariances);
        check_close(pair.cost(expdist), pair.expected(options), tolerance);
    }
    if (!covariances) {
        check_close(CloudPair::ragged(options.dim).cost(expdist),
                    ragged_costs.at(options.dim - 2).at(options.normalised ? 1 : 0), tolerance);
        check_single_terms(expdist, options, random);
    }
}

/// The shape and arithmetic that a GPU has by default.
Configuration gpu_shape(std::uint64_t table_size, std::uint64_t tile_size_y = 64)
{
    return ExpDistConfig{32, 4, 4, tile_size_y, 1, 1, 1, table_size, 64}.values();
}

TEST_CASE("the reference gives the known costs")
{
    for (const int dim : {2, 3}) {
        for (const bool normalised : {false, true}) {
            const ExpDistOptions options{.dim = dim, .normalised = normalised};
            check_close(CloudPair::ragged(dim).expected(options),
                        ragged_costs.at(dim - 2).at(normalised ? 1 : 0), 1e-14);
            check_close(CloudPair::constant(2003, 1009, dim).expected(options),
                        constant_costs.at(dim - 2).at(normalised ? 1 : 0), 1e-14);
        }
    }
}

TEST_CASE("both kernels give the known costs")
{
    for (const int dim : {2, 3})
        for (const bool normalised : {false, true})
            for (const std::uint64_t capacity : {1'000'000, 0})
                check_known_costs({.dim = dim, .normalised = normalised, .capacity = capacity});
    check_known_costs({.dim = 3, .normalised = true, .type = ElementType::float32});
    check_known_costs({.config = gpu_shape(16)});
}

TEST_CASE("extreme units, variances and distances keep their accuracy, and NaN spreads")
{
    for (const int dim : {2, 3})
        for (const bool normalised : {false, true})
            check_extremes({.dim = dim, .normalised = normalised});
    check_extremes({.dim = 3, .normalised = true, .type = ElementType::float32});
    check_extremes({.config = gpu_shape(16)});
}

TEST_CASE("sampled configurations are right on ragged sizes")
{
    for (int number = 0; number < 4; ++number)
        check_sampled_configuration(number);
}

TEST_CASE("the sample for Oclgrind" * doctest::skip())
{
    const std::vector<ExpDistOptions> samples{{.config = ExpDistConfig{8, 4, 2, 2, 1, 1, 1, 16, 8}.values()},
                                              {.dim = 3,
                                               .normalised = true,
                                               .capacity = 0,
                                               .config = ExpDistConfig{4, 2, 3, 4, 1, 1, 1, 256, 2}.values()},
                                              {.dim = 3,
                                               .type = ElementType::float32,
                                               .config = ExpDistConfig{2, 1, 1, 8, 0, 4, 0, 1, 1}.values()}};
    Random random(1);
    for (const ExpDistOptions& options : samples) {
        const double tolerance = options.type == ElementType::float64 ? 1e-10 : 1e-5;
        ExpDist expdist(expdist_queue(), options);
        CloudPair pair = CloudPair::random(19, 17, options.dim, random, options.normalised);
        const std::array steps{RigidTransform{}, RigidTransform::planar(1, 0.25, 0)};
        const std::vector<double> costs = expdist.costs(pair.a.view(), pair.b.view(), steps);
        for (std::size_t i = 0; i < steps.size(); ++i)
            check_close(costs[i], pair.moved(steps.at(i)).expected(options), tolerance);
        // This takes the careful arithmetic.
        pair.a.scales.back() = 1e-36;
        check_close(pair.cost(expdist), pair.expected(options), tolerance);
    }
}

TEST_CASE("a sample has no bad access and no race under Oclgrind" * doctest::skip(!find_program("oclgrind")))
{
    check_under_oclgrind("test/test-expdist");
}

TEST_CASE("every kind of problem is right with a GPU's shape, and at the extremes" *
          doctest::test_suite("long"))
{
    for (const int dim : {2, 3}) {
        for (const bool normalised : {false, true}) {
            for (const ElementType type : {ElementType::float64, ElementType::float32}) {
                ExpDistOptions options{.dim = dim, .normalised = normalised, .type = type};
                check_extremes(options);
                options.config = gpu_shape(type == ElementType::float32 ? 1 : normalised ? 256 : 16);
                check_extremes(options);
                check_known_costs(options);
                options.capacity = 0;
                check_known_costs(options);
            }
        }
    }
}

TEST_CASE("many sampled configurations are right on ragged sizes" * doctest::test_suite("long"))
{
    for (int number = 4; number < 60; ++number)
        check_sampled_configuration(number);
}

TEST_CASE("40000 x 40000 points in tiles of 32 x 32 pass a capacity of a million" *
          doctest::test_suite("long"))
{
    // Few enough different points for the reference, in an order that no tile repeats.
    for (const int dim : {2, 3}) {
        Random random(dim);
        const CloudPair few = CloudPair::random(125, 625, dim, random);
        const auto repeated = [&](const TrialCloud& cloud) {
            TrialCloud many{40000};
            for (std::size_t i = 0; i < dim * many.count; ++i)
                many.coordinates.push_back(cloud.coordinates[i / many.count * cloud.count + i % cloud.count]);
            while (many.scales.size() < (dim - 1) * many.count)
                many.scales.insert(many.scales.end(), cloud.scales.begin(), cloud.scales.end());
            return many;
        };
        const CloudPair many{repeated(few.a), repeated(few.b), few.rotation};
        const ExpDistConfig small_tiles = tested_device().info.type == "gpu"
                                              ? ExpDistConfig{32, 4, 1, 8, 1, 1, 1, 16, 64}
                                              : ExpDistConfig{1, 1, 4, 32, 0, 8, 0, 1, 1};
        for (const Configuration& config : {small_tiles.values(), Configuration{}}) {
            const ExpDistOptions options{.dim = dim, .capacity = 1'000'000, .config = config};
            ExpDist expdist(expdist_queue(), options);
            check_close(many.cost(expdist), 320 * 64 * few.expected(options));
            CHECK((config.empty() || expdist.used_column_kernel()));
        }
    }
}

}  // namespace
}  // namespace hone::detail
