#include "capture/memory.hpp"

#include <cstring>
#include <mutex>
#include <unordered_map>

namespace hone::capture {
namespace {

/// The program's own references. The driver's count includes its own, and cannot be asked of a dead object.
template <class Handle>
struct Held {
    std::mutex mutex;
    std::unordered_map<Handle, std::size_t> references;

    static Held& all()
    {
        static Held& held = *new Held;
        return held;
    }
};

template <class Handle>
void add_reference(Handle handle)
{
    quietly([&] {
        const std::scoped_lock lock(Held<Handle>::all().mutex);
        ++Held<Handle>::all().references[handle];
    });
}

template <auto Entry, class Handle, class Owner, class... Rest>
Handle create_object(Owner owner, Rest... rest)
{
    Handle handle = (real(owner).*Entry)(owner, rest...);
    if (handle != nullptr)
        add_reference(handle);
    return handle;
}

template <auto Entry, class Handle>
cl_int retain_object(Handle handle)
{
    const cl_int code = (real(handle).*Entry)(handle);
    if (code == CL_SUCCESS)
        add_reference(handle);
    return code;
}

template <auto Entry, class Handle>
cl_int release_object(Handle handle)
{
    {
        auto& [mutex, references] = Held<Handle>::all();
        const std::scoped_lock lock(mutex);
        if (const auto found = references.find(handle); found != references.end() && --found->second == 0)
            references.erase(found);
    }
    return (real(handle).*Entry)(handle);
}

template <auto... Entries>
void watch_creation(Hooks& hooks)
{
    (hooks.replace(Entries, create_object<Entries>), ...);
}

template <class Handle>
Handle held_in(std::string_view value)
{
    void* address = nullptr;
    if (value.size() != sizeof address)
        return nullptr;
    std::memcpy(static_cast<void*>(&address), value.data(), sizeof address);
    auto* const handle = static_cast<Handle>(address);
    const std::scoped_lock lock(Held<Handle>::all().mutex);
    return Held<Handle>::all().references.contains(handle) ? handle : nullptr;
}

}  // namespace

void watch_memory(Hooks& hooks)
{
    watch_creation<&Table::clCreateBuffer, &Table::clCreateBufferWithProperties, &Table::clCreateSubBuffer,
                   &Table::clCreateImage, &Table::clCreateImageWithProperties, &Table::clCreateImage2D,
                   &Table::clCreateImage3D, &Table::clCreateFromGLBuffer, &Table::clCreateFromGLTexture,
                   &Table::clCreateSampler, &Table::clCreateSamplerWithProperties>(hooks);
    hooks.replace(&Table::clRetainMemObject, retain_object<&Table::clRetainMemObject>);
    hooks.replace(&Table::clReleaseMemObject, release_object<&Table::clReleaseMemObject>);
    hooks.replace(&Table::clRetainSampler, retain_object<&Table::clRetainSampler>);
    hooks.replace(&Table::clReleaseSampler, release_object<&Table::clReleaseSampler>);
}

cl_mem memory_in(std::string_view value)
{
    return held_in<cl_mem>(value);
}

cl_sampler sampler_in(std::string_view value)
{
    return held_in<cl_sampler>(value);
}

}  // namespace hone::capture
