#include "routines/gemm/call.hpp"

#include "routines/gemm/defaults.hpp"
#include "routines/gemm/matrices.hpp"
#include "routines/gemm/plan.hpp"
#include "routines/gemm/routine.hpp"
#include "routines/registry.hpp"
#include "runtime/call_cache.hpp"

namespace hone::detail {
namespace {

/// All that decides which kernels run. Alpha and beta do not, and of an offset only its class does.
struct ProductKey {
    GemmProblem problem;
    const std::filesystem::path& database;
    std::uint64_t tile_width = 0;
    const Configuration& config;
    bool is_checked = true;

    [[nodiscard]] ByteKey bytes() const
    {
        ByteKey key('g', problem.precision, problem.m, problem.n, problem.k, problem.batch, database.native(),
                    tile_width, config, is_checked);
        for (const GemmOperand* operand : {&problem.a, &problem.b, &problem.c, &problem.d})
            key.add(operand->offset, operand->pitch, operand->stride, operand->is_transposed,
                    operand->is_real, operand->is_misaligned);
        return key;
    }
};

Dispatcher gemm_dispatcher(const ProductKey& key)
{
    return CallCache::instance().dispatcher(routine_kinds().at("gemm"), key.database);
}

GemmConfig forced_gemm_config(const ProductKey& key, const DispatchRequest& request)
{
    const Device& device = request.device;
    GemmConfig config = square_gemm_config(key.tile_width);
    if (key.tile_width == 0) {
        config.set(gemm_dispatcher(key).choices(request).front().config);
        GemmConfig forced = config;
        forced.set(key.config);
        // One method's tiles and parts seldom suit another.
        if (forced.method != config.method)
            config = default_gemm_config(key.problem, device, {forced.method});
    } else {
        config.set({{"tile_m", key.tile_width}});
    }
    config.set(key.config);
    const auto obstacle = gemm_obstacle(config, key.problem, device);
    if (!obstacle)
        return config;
    if (key.tile_width != 0 || key.config.contains("method"))
        refuse_forced(device, *obstacle);
    // Values that name no method must not stop working at a size that prefers another.
    for (const GemmMethod method : {GemmMethod::wgmma, GemmMethod::mma, GemmMethod::tiled}) {
        if (!is_safe_guess(method, key.problem, device))
            continue;
        config = default_gemm_config(key.problem, device, {method});
        config.set(key.config);
        if (!gemm_obstacle(config, key.problem, device))
            return config;
    }
    refuse_forced(device, *obstacle);
}

Prepared build_product(const ProductKey& key, LauncherCache& launchers)
{
    const auto request_on = [&](const Device& device) { return gemm_request(key.problem, device); };
    if (!key.is_checked)
        return prepare(gemm_dispatcher(key), request_on(launchers.device().info), launchers);
    if (key.tile_width == 0 && key.config.empty())
        return prepare_routine(gemm_dispatcher(key), request_on, launchers);
    return prepare_within_group_limits(launchers.device().info, [&](const Device& device) -> Prepared {
        const DispatchRequest request = request_on(device);
        const Configuration forced = forced_gemm_config(key, request).values();
        return {{Match::forced, forced},
                launchers.make_checked(*request.kernel, forced, request.kernel->plan(forced)),
                device.max_work_group_size};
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
    for (GemmOperand* operand : {&key.problem.a, &key.problem.b, &key.problem.c, &key.problem.d})
        operand->offset = offset_class(operand->offset);
    return CallCache::instance().get(queue, key.bytes(),
                                     [&](LauncherCache& launchers) { return build_product(key, launchers); });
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
    std::array<Binding, 10> bindings{{{gemm_a, input(gemm_a)},
                                      {gemm_b, input(gemm_b)},
                                      {gemm_c, call.buffers[gemm_c]},
                                      {gemm_d, call.buffers[gemm_d]},
                                      {gemm_alpha, nullptr, alpha},
                                      {gemm_beta, nullptr, beta}}};
    std::size_t count = 6;
    std::array<std::array<std::byte, 128>, 4> moved;  // for two packings, the product and its sum
    if (const GemmProblem& problem = call.problem;
        (problem.a.offset | problem.b.offset | problem.c.offset | problem.d.offset) != 0)
        move_operands(
            prepared->launcher->plan(), problem, [&](std::size_t index, std::span<const std::byte> value) {
                const std::span<std::byte> kept = std::span(moved.at(count - 6)).first(value.size());
                std::ranges::copy(value, kept.begin());
                bindings.at(count++) = {index, nullptr, kept};
            });
    prepared->launch(queue, std::span(bindings).first(count), options.after, options.done);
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
