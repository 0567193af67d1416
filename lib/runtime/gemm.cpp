#include <algorithm>
#include <list>
#include <map>

#include <fmt/format.h>

#include "opencl/devices.hpp"
#include "routines/gemm_plan.hpp"
#include "runtime/gemm_choice.hpp"
#include "runtime/gemm_matrices.hpp"
#include "runtime/prepare.hpp"
#include "store/store.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t most_products_kept = 64;

/// All that decides which kernels run. Alpha and beta do not.
struct ProductKey {
    cl_context context = nullptr;
    cl_device_id device = nullptr;
    GemmProblem problem;
    std::filesystem::path database;
    std::uint64_t tile_width = 0;
    Configuration config;

    bool operator==(const ProductKey&) const = default;
};

std::uint64_t scratch_bytes(const Prepared& prepared)
{
    std::uint64_t bytes = 0;
    for (const Argument& argument : prepared.launcher->plan().arguments)
        bytes += argument.role == Role::scratch ? argument.size_bytes() : 0;
    return bytes;
}

class ProductCache {
public:
    /// Never destroyed: drivers may be gone by the time that static objects are.
    static ProductCache& instance()
    {
        static auto* const cache = new ProductCache;
        return *cache;
    }

    std::shared_ptr<const Prepared> get(const ProductKey& key, cl_command_queue queue)
    {
        std::unique_lock lock(mutex_);
        if (auto known = find(key, queue))
            return known;
        const std::shared_ptr<ProgramCache> programs = programs_of(key, queue);
        const std::shared_ptr<const Winners> winners = winners_of(key);

        // A build takes seconds, which calls that have their kernels must not wait for.
        lock.unlock();
        auto prepared = std::make_shared<const Prepared>(build(key, *winners, *programs));
        lock.lock();
        if (auto known = find(key, queue))
            return known;
        products_.push_front({key, scratch_bytes(*prepared) > 0 ? queue : nullptr, prepared});
        forget_oldest(programs->device().info.global_mem_size / 16);
        return prepared;
    }

    void clear()
    {
        const std::scoped_lock lock(mutex_);
        products_.clear();
        programs_.clear();
        winners_.clear();
    }

private:
    using Winners = std::vector<Winner>;

    struct Entry {
        ProductKey key;
        /// Null if it serves every queue. Calls that share scratch memory wait for each other, so across
        /// queues one that waits for an event would hold up the rest.
        cl_command_queue queue = nullptr;
        std::shared_ptr<const Prepared>
            prepared;  ///< holds the context, so its handle cannot come to mean another
    };

    std::shared_ptr<const Prepared> find(const ProductKey& key, cl_command_queue queue)
    {
        const auto known = std::ranges::find_if(products_, [&](const Entry& entry) {
            return (entry.queue == nullptr || entry.queue == queue) && entry.key == key;
        });
        if (known == products_.end())
            return nullptr;
        products_.splice(products_.begin(), products_, known);
        return known->prepared;
    }

    std::shared_ptr<ProgramCache> programs_of(const ProductKey& key, cl_command_queue queue)
    {
        std::shared_ptr<ProgramCache>& programs = programs_[{key.context, key.device}];
        if (programs == nullptr)
            programs = std::make_shared<ProgramCache>(context_of(cl::CommandQueue(queue, true)),
                                                      default_program_folder());
        return programs;
    }

    /// The shipped ones come first, so that the user's own win a tie. A forced tile needs none.
    std::shared_ptr<const Winners> winners_of(const ProductKey& key)
    {
        if (key.tile_width != 0)
            return std::make_shared<const Winners>();
        const std::filesystem::path& database = key.database;
        if (const auto known = winners_.find(database); known != winners_.end())
            return known->second;
        Winners winners;
        for (const Standing& standing :
             parse_winners(shipped_files().at("gemm_winners.json"), "gemm_winners.json"))
            if (standing.winner)
                winners.push_back(*standing.winner);
        const std::filesystem::path path = database.empty() ? default_store_path() : database;
        if (std::error_code ignored; exists(path, ignored))
            std::ranges::move(read_winners(path), std::back_inserter(winners));
        return winners_[database] = std::make_shared<const Winners>(std::move(winners));
    }

    static Prepared build(const ProductKey& key, const Winners& winners, ProgramCache& programs)
    {
        const Device& device = programs.device().info;
        key.problem.check_device(device);
        if (key.tile_width == 0 && key.config.empty())
            return build_first(gemm_choices(key.problem, device, winners), key.problem, programs);

        GemmTuning tuning = square_gemm_tuning(key.tile_width);
        if (key.tile_width == 0) {
            tuning.set(gemm_choices(key.problem, device, winners).front().config);
            GemmTuning forced = tuning;
            forced.set(key.config);
            // One method's tiles and parts seldom suit another.
            if (forced.method != tuning.method)
                tuning = default_gemm_tuning(key.problem, device, forced.method);
        } else {
            tuning.set({{"tile_m", key.tile_width}});
        }
        tuning.set(key.config);
        if (const auto obstacle = gemm_obstacle(tuning, key.problem, device))
            throw InputError(
                fmt::format("the forced configuration cannot run on {}: {}", device.name, *obstacle));
        return {{.config = tuning.values()}, make_launcher(gemm_plan(key.problem, tuning), programs)};
    }

    static Prepared build_first(std::vector<Choice> choices, const GemmProblem& problem,
                                ProgramCache& programs)
    {
        // It needs no scratch memory, no inline assembly and only 16 work-items.
        choices.push_back({.config = square_gemm_tuning(16).values()});
        std::vector<std::string> skipped;
        for (std::size_t i = 0;; ++i) {
            try {
                GemmTuning tuning;
                tuning.set(choices[i].config);
                choices[i].skipped = skipped;
                return {choices[i], make_launcher(gemm_plan(problem, tuning), programs)};
            } catch (const Error& error) {
                if (i + 1 == choices.size())
                    throw;
                skipped.push_back(fmt::format("{}: {}", to_string(choices[i].config), error.what()));
            }
        }
    }

    void forget_oldest(std::uint64_t scratch_limit_bytes)
    {
        std::uint64_t bytes = 0;
        std::size_t kept = 1;
        for (auto product = std::next(products_.begin());
             product != products_.end() && kept < most_products_kept; ++product, ++kept)
            if (bytes += scratch_bytes(*product->prepared); bytes > scratch_limit_bytes)
                break;
        products_.resize(kept);
    }

    std::mutex mutex_;
    std::list<Entry> products_;  ///< the most recently used first
    /// Each holds its context, so no handle in a key can come to mean another.
    std::map<std::pair<cl_context, cl_device_id>, std::shared_ptr<ProgramCache>> programs_;
    std::map<std::filesystem::path, std::shared_ptr<const Winners>> winners_;
};

/// Null for a product with no element.
std::shared_ptr<const Prepared> prepare_call(cl_command_queue queue, const Matrix& a, const Matrix& b,
                                             const Matrix& d, const GemmOptions& options, GemmCall& call)
{
    ProductKey key{.database = options.database, .tile_width = options.tile_width, .config = options.config};
    if (queue == nullptr)
        throw InputError("gemm needs a command queue");
    check(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), static_cast<void*>(&key.context),
                                nullptr),
          "asking for the queue's context");
    check(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), static_cast<void*>(&key.device),
                                nullptr),
          "asking for the queue's device");
    call = read_gemm_call(key.context, a, b, d, options);
    key.problem = call.problem;
    key.problem.alpha = 1;
    key.problem.beta = 0;
    return call.is_empty() ? nullptr : ProductCache::instance().get(key, queue);
}

}  // namespace
}  // namespace hone::detail

namespace hone {

void gemm(cl_command_queue queue, const Matrix& a, const Matrix& b, const Matrix& d,
          const GemmOptions& options)
{
    using namespace detail;
    GemmCall call;
    const auto prepared = prepare_call(queue, a, b, d, options, call);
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
    const auto prepared = detail::prepare_call(queue, a, b, d, options, call);
    return prepared != nullptr ? prepared->choice : Choice{};
}

void clear_gemm_cache()
{
    detail::ProductCache::instance().clear();
}

}  // namespace hone
