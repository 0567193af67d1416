#include "routines/gemm/call.hpp"

#include "routines/gemm/matrices.hpp"
#include "routines/gemm/plan.hpp"
#include "routines/gemm/routine.hpp"
#include "routines/registry.hpp"
#include "runtime/call_cache.hpp"

namespace hone::detail {
namespace {

/// All that decides which kernels run. Alpha and beta do not.
struct ProductKey {
    GemmProblem problem;
    std::filesystem::path database;
    std::uint64_t tile_width = 0;
    Configuration config;
    bool is_checked = true;

    bool operator==(const ProductKey&) const = default;
};

std::shared_ptr<const Dispatcher> gemm_dispatcher(const ProductKey& key)
{
    return CallCache::instance().dispatcher(routine_kinds().at("gemm"), key.database);
}

GemmConfig forced_gemm_config(const ProductKey& key, const DispatchRequest& request)
{
    const Device& device = request.device;
    GemmConfig config = square_gemm_config(key.tile_width);
    if (key.tile_width == 0) {
        config.set(gemm_dispatcher(key)->choices(request).front().config);
        GemmConfig forced = config;
        forced.set(key.config);
        // One method's tiles and parts seldom suit another.
        if (forced.method != config.method)
            config = default_gemm_config(key.problem, device, forced.method);
    } else {
        config.set({{"tile_m", key.tile_width}});
    }
    config.set(key.config);
    if (const auto obstacle = gemm_obstacle(config, key.problem, device))
        refuse_forced(device, *obstacle);
    return config;
}

Prepared build_product(const ProductKey& key, ProgramCache& programs)
{
    const auto request_on = [&](const Device& device) { return gemm_request(key.problem, device); };
    if (!key.is_checked)
        return prepare(*gemm_dispatcher(key), request_on(programs.device().info), programs);
    if (key.tile_width == 0 && key.config.empty())
        return prepare_routine(*gemm_dispatcher(key), request_on, programs);
    return prepare_within_group_limits(programs.device().info, [&](const Device& device) -> Prepared {
        const DispatchRequest request = request_on(device);
        const Configuration forced = forced_gemm_config(key, request).values();
        return {{Match::forced, forced},
                make_checked_launcher(*request.kernel, forced, request.kernel->plan(forced), programs),
                device};
    });
}

/// Null for a product with no element.
std::shared_ptr<const Prepared> prepare_product(cl_command_queue queue, const Matrix& a, const Matrix& b,
                                                const Matrix& d, const GemmOptions& options, GemmCall& call,
                                                bool is_checked = true)
{
    call = read_gemm_call(place_of(queue).context, a, b, d, options);
    if (call.is_empty())
        return nullptr;
    ProductKey key{call.problem, options.database, options.tile_width, options.config, is_checked};
    key.problem.alpha = 1;
    key.problem.beta = 0;
    return CallCache::instance().get(queue, key,
                                     [&](ProgramCache& programs) { return build_product(key, programs); });
}

void enqueue_product(cl_command_queue queue, const Matrix& a, const Matrix& b, const Matrix& d,
                     const GemmOptions& options, bool is_checked)
{
    GemmCall call;
    const auto prepared = prepare_product(queue, a, b, d, options, call, is_checked);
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

}  // namespace

void unchecked_gemm(cl_command_queue queue, const Matrix& a, const Matrix& b, const Matrix& d,
                    const GemmOptions& options)
{
    enqueue_product(queue, a, b, d, options, false);
}

}  // namespace hone::detail

namespace hone {

void gemm(cl_command_queue queue, const Matrix& a, const Matrix& b, const Matrix& d,
          const GemmOptions& options)
{
    detail::enqueue_product(queue, a, b, d, options, true);
}

Choice prepare_gemm(cl_command_queue queue, const Matrix& a, const Matrix& b, const Matrix& d,
                    const GemmOptions& options)
{
    detail::GemmCall call;
    const auto prepared = detail::prepare_product(queue, a, b, d, options, call);
    return prepared != nullptr ? prepared->choice : Choice{};
}

}  // namespace hone
