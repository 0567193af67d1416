#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "hone/bindings.hpp"
#include "hone/bundle.hpp"
#include "hone/campaign.hpp"
#include "hone/choice.hpp"
#include "hone/error.hpp"
#include "hone/export.hpp"

namespace hone {

/// A buffer or an image, which it does not keep alive, or a copy of a number, a vector or a struct.
class KernelArgument {
public:
    enum class Kind : std::uint8_t { memory, integer, real, bytes };

    KernelArgument(cl_mem memory) : memory_(memory) {}
    KernelArgument(const cl::Memory& memory) : memory_(memory()) {}

    template <class T>
        requires(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::is_null_pointer_v<T>)
    KernelArgument(const T& value)
        : kind_(std::is_integral_v<T>         ? Kind::integer
                : std::is_floating_point_v<T> ? Kind::real
                                              : Kind::bytes),
          bytes_(reinterpret_cast<const char*>(&value), sizeof value)
    {
    }

    /// A value whose type is known only at run time.
    [[nodiscard]] static KernelArgument from_bytes(const void* value, std::size_t size)
    {
        KernelArgument argument(cl_mem{});
        argument.kind_ = Kind::bytes;
        argument.bytes_.assign(static_cast<const char*>(value), size);
        return argument;
    }

    [[nodiscard]] Kind kind() const { return kind_; }
    [[nodiscard]] cl_mem memory() const { return memory_; }
    [[nodiscard]] std::span<const std::byte> bytes() const { return std::as_bytes(std::span(bytes_)); }

private:
    Kind kind_ = Kind::memory;
    cl_mem memory_ = nullptr;
    std::string bytes_;  ///< a string, because it holds a number without allocating
};

struct TunedKernelOptions {
    /// A database or a winners file. By default $HONE_DB, else hone.db. A missing one means the defaults.
    /// A bundle takes none.
    std::filesystem::path database{};
    Variables variables{};  ///< the size to run at, where it is not the campaign's

    /// For compiled programs. By default $HONE_PROGRAM_CACHE, else hone/programs in the user's cache.
    std::filesystem::path cache_folder{};
    bool use_cache = true;
};

/// A campaign's kernels at one size, in the most fitting stored configuration, on an application's queue.
/// `at` gives them at any other. Safe across threads, and cheap to copy.
///
/// A launch takes the campaign's inputs and outputs in the order that it declares them: either those alone,
/// or together with every value that no parameter changes. Scratch memory is the TunedKernel's own.
class HONE_API TunedKernel {
public:
    /// Chooses the configuration and builds it. Throws InputError on a damaged database, and Error if not
    /// even the defaults can run.
    TunedKernel(const Campaign& campaign, cl_command_queue queue, const TunedKernelOptions& options = {});
    TunedKernel(const Campaign& campaign, const cl::CommandQueue& queue,
                const TunedKernelOptions& options = {})
        : TunedKernel(campaign, queue(), options)
    {
    }

    /// It builds nothing until a size is asked for.
    TunedKernel(const Bundle& bundle, cl_command_queue queue, const TunedKernelOptions& options = {});
    TunedKernel(const Bundle& bundle, const cl::CommandQueue& queue, const TunedKernelOptions& options = {})
        : TunedKernel(bundle, queue(), options)
    {
    }

    /// The same kernels at another size: `kernel.at({{"n", n}})(y, x)`. Variables that it leaves out are as
    /// in the options. A size seen before costs a lookup, and a new one a build only if its program is new.
    /// Throws as the first constructor does.
    [[nodiscard]] TunedKernel at(const Variables& variables) const;

    [[nodiscard]] const Choice& choice() const;

    /// Enqueues the kernels, to run in order once `after` have finished. `done`, unless null, receives an
    /// event for the caller to release. Throws InputError, with nothing enqueued, if the arguments are wrong.
    /// It waits for the device wherever a loop's `until` reads a buffer.
    void enqueue(std::span<const KernelArgument> arguments, std::span<const cl_event> after,
                 cl_event* done) const;

    /// As `enqueue`: `kernel.launch({y, x}, {written})`.
    cl::Event launch(std::initializer_list<KernelArgument> arguments,
                     const std::vector<cl::Event>& after = {}) const
    {
        static_assert(sizeof(cl::Event) == sizeof(cl_event));
        cl_event done = nullptr;
        enqueue({arguments.begin(), arguments.size()},
                {reinterpret_cast<const cl_event*>(after.data()), after.size()}, &done);
        return cl::Event(done);
    }

    /// `kernel(y, x)`.
    template <class... Arguments>
    cl::Event operator()(const Arguments&... arguments) const
    {
        return launch({KernelArgument(arguments)...});
    }

private:
    struct State;
    explicit TunedKernel(std::shared_ptr<const State> state) : state_(std::move(state)) {}

    std::shared_ptr<const State> state_;
};

}  // namespace hone
