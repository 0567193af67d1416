#include <fmt/format.h>

#include "routines/gemm/choice.hpp"
#include "routines/gemm/matrices.hpp"
#include "routines/gemm/plan.hpp"
#include "runtime/call_cache.hpp"
#include "runtime/lookup.hpp"

namespace hone::detail {
namespace {

/// All that decides which kernels run. Alpha and beta do not.
struct ProductKey {
    GemmProblem problem;
    std::filesystem::path database;
    std::uint64_t tile_width = 0;
    Configuration config;

    bool operator==(const ProductKey&) const = default;
};

std::vector<Choice> product_choices(const ProductKey& key, const Device& device)
{
    return gemm_choices(key.problem, device,
                        winners_of(*CallCache::instance().winners("gemm", key.database)));
}

GemmConfig forced_gemm_config(const ProductKey& key, const Device& device)
{
    GemmConfig tuning = square_gemm_config(key.tile_width);
    if (key.tile_width == 0) {
        tuning.set(product_choices(key, device).front().config);
        GemmConfig forced = tuning;
        forced.set(key.config);
        // One method's tiles and parts seldom suit another.
        if (forced.method != tuning.method)
            tuning = default_gemm_config(key.problem, device, forced.method);
    } else {
        tuning.set({{"tile_m", key.tile_width}});
    }
    tuning.set(key.config);
    if (const auto obstacle = gemm_obstacle(tuning, key.problem, device))
        throw InputError(
            fmt::format("the forced configuration cannot run on {}: {}", device.name, *obstacle));
    return tuning;
}

Prepared build_product(const ProductKey& key, ProgramCache& programs)
{
    const Device& device = programs.device().info;
    check_scalar(device, key.problem.types().sum.scalar);
    if (key.tile_width != 0 || !key.config.empty()) {
        const GemmConfig tuning = forced_gemm_config(key, device);
        return {{Match::forced, tuning.values()},
                make_launcher(gemm_plan(key.problem, tuning, device), programs)};
    }
    std::vector<Choice> choices = product_choices(key, device);
    // It needs no scratch memory, no inline assembly and only 16 work-items.
    choices.push_back({.config = square_gemm_config(16).values()});
    const auto plan_of = [&](const Configuration& values) {
        GemmConfig tuning;
        tuning.set(values);
        return gemm_plan(key.problem, tuning, device);
    };
    const auto entries = CallCache::instance().winners("gemm", key.database);
    return prepare_first(std::move(choices), plan_of, programs,
                         entry_here(gemm_info(key.problem, device), *entries));
}

/// Null for a product with no element.
std::shared_ptr<const Prepared> prepare_product(cl_command_queue queue, const Matrix& a, const Matrix& b,
                                                const Matrix& d, const GemmOptions& options, GemmCall& call)
{
    call = read_gemm_call(place_of(queue).context, a, b, d, options);
    if (call.is_empty())
        return nullptr;
    ProductKey key{call.problem, options.database, options.tile_width, options.config};
    key.problem.alpha = 1;
    key.problem.beta = 0;
    return CallCache::instance().get(queue, key,
                                     [&](ProgramCache& programs) { return build_product(key, programs); });
}

}  // namespace
}  // namespace hone::detail

namespace hone {

void gemm(cl_command_queue queue, const Matrix& a, const Matrix& b, const Matrix& d,
          const GemmOptions& options)
{
    using namespace detail;
    GemmCall call;
    const auto prepared = prepare_product(queue, a, b, d, options, call);
    if (prepared == nullptr) {
        check(clEnqueueMarkerWithWaitList(queue, static_cast<cl_uint>(options.after.size()),
                                          options.after.empty() ? nullptr : options.after.data(),
                                          options.done),
              "enqueuing a marker");
        return;
    }
    const DataType type = call.problem.types().sum;
    const Bytes alpha = gemm_factor(options.alpha, type), beta = gemm_factor(options.beta, type);
    // With k = 0, A and B need no buffer.
    const auto input = [&](GemmArgument which) {
        return call.buffers.at(call.problem.k == 0 ? gemm_d : which);
    };
    const std::array<Binding, 6> bindings{{{gemm_a, input(gemm_a)},
                                           {gemm_b, input(gemm_b)},
                                           {gemm_c, call.buffers[gemm_c]},
                                           {gemm_d, call.buffers[gemm_d]},
                                           {gemm_alpha, nullptr, alpha},
                                           {gemm_beta, nullptr, beta}}};
    prepared->launcher->launch(queue, bindings, options.after, options.done);
}

Choice prepare_gemm(cl_command_queue queue, const Matrix& a, const Matrix& b, const Matrix& d,
                    const GemmOptions& options)
{
    detail::GemmCall call;
    const auto prepared = detail::prepare_product(queue, a, b, d, options, call);
    return prepared != nullptr ? prepared->choice : Choice{};
}

}  // namespace hone
