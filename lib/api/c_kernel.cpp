#include <fmt/format.h>

#include "api/bundle_state.hpp"
#include "campaign/variables.hpp"
#include "runtime/c_calls.hpp"
#include "runtime/kernel_on_queue.hpp"

struct hone_kernel {
    std::unique_ptr<hone::detail::KernelOnQueue> on_queue;
};

namespace hone::detail {
namespace {

hone_kernel c_kernel_of(const Bundle& bundle, cl_command_queue queue)
{
    const auto& [campaign, dispatcher] = BundleState::of(bundle);
    return {std::make_unique<KernelOnQueue>(campaign, dispatcher, queue, TunedKernelOptions{})};
}

std::shared_ptr<const SizedKernel> c_kernel_at(hone_kernel* handle, std::size_t count,
                                               const hone_variable* given)
{
    CampaignKernel& kernel = pointed_to(handle, "the kernel").on_queue->kernel;
    Variables variables;
    for (const auto& [name, value] : items_of(given, count, "the list of variables"))
        variables.set(&pointed_to(name, "a variable's name"), value);
    return kernel.at(variables);
}

KernelArgument c_argument_of(const hone_argument& given, std::size_t position, bool is_memory)
{
    if (given.value == nullptr)
        throw InputError(fmt::format(
            "argument {} points to nothing; give the address of a cl_mem or of a value", position + 1));
    if (!is_memory || given.size != sizeof(cl_mem))
        return KernelArgument::from_bytes(given.value, given.size);
    return *static_cast<const cl_mem*>(given.value);
}

}  // namespace
}  // namespace hone::detail

hone_status hone_kernel_open(const char* path, cl_command_queue queue, hone_kernel** kernel)
{
    using namespace hone::detail;
    return open_handle(kernel,
                       [&] { return c_kernel_of(hone::Bundle::load(&pointed_to(path, "the path")), queue); });
}

hone_status hone_kernel_open_memory(const void* bytes, size_t size, cl_command_queue queue,
                                    hone_kernel** kernel)
{
    using namespace hone::detail;
    return open_handle(kernel, [&] { return c_kernel_of(hone::Bundle::from_bytes(bytes, size), queue); });
}

hone_status hone_kernel_set(hone_kernel* kernel, const char* name, const char* value)
{
    using namespace hone::detail;
    return with_status([&] {
        CampaignKernel& target = pointed_to(kernel, "the kernel").on_queue->kernel;
        target.set_usual(&pointed_to(name, "the name"), parse_value(&pointed_to(value, "the value")));
    });
}

hone_status hone_kernel_launch(hone_kernel* kernel, size_t variable_count, const hone_variable* variables,
                               size_t argument_count, const hone_argument* arguments, cl_uint after_count,
                               const cl_event* after, cl_event* done)
{
    using namespace hone::detail;
    return with_status([&] {
        const auto size = c_kernel_at(kernel, variable_count, variables);
        std::vector<hone::KernelArgument> passed;
        passed.reserve(argument_count);
        for (const hone_argument& given : items_of(arguments, argument_count, "the list of arguments"))
            passed.push_back(
                c_argument_of(given, passed.size(), size->takes_memory(argument_count, passed.size())));
        size->enqueue(kernel->on_queue->queue(), passed, items_of(after, after_count, "the wait list"), done);
    });
}

hone_status hone_kernel_prepare(hone_kernel* kernel, size_t variable_count, const hone_variable* variables,
                                const char** choice)
{
    using namespace hone::detail;
    return with_status([&] {
        thread_local std::string text;
        text = hone::to_string(c_kernel_at(kernel, variable_count, variables)->choice());
        if (choice != nullptr)
            *choice = text.c_str();
    });
}

void hone_kernel_close(hone_kernel* kernel)
{
    delete kernel;
}
