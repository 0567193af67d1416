#include "runtime/launcher_cache.hpp"

#include <array>
#include <bit>

#include <fmt/format.h>

#include "backend/opencl/devices.hpp"
#include "backend/opencl/module.hpp"
#include "base/byte_key.hpp"
#include "base/hash.hpp"
#include "runtime/known_answer.hpp"

namespace hone::detail {

LauncherCache::LauncherCache(DeviceContext device, std::filesystem::path folder)
    : device_(std::make_shared<const DeviceContext>(device)), programs_(std::move(device), std::move(folder)),
      pool_(std::make_shared<ScratchPool>(device_->info))
{
}

std::shared_ptr<KernelFamily> LauncherCache::build_family(const Plan& plan)
{
    auto family = std::make_shared<KernelFamily>();
    family->device = device_;
    Modules modules;
    for (const Program& program : plan.programs) {
        const Build build = programs_.get(program);
        if (!build.is_ok())
            throw InputError(
                fmt::format("the kernel does not build on {}:\n{}", device_->info.name, build.explanation()));
        family->programs.push_back(build.program);
        modules.push_back(module_of(*device_, build.program, build.signatures));
    }
    family->kernels = kernels_of(plan, modules);
    return family;
}

std::uint64_t LauncherCache::hash_of(const std::shared_ptr<const std::string>& source)
{
    const auto address = std::bit_cast<std::array<char, sizeof(void*)>>(source.get());
    const auto hash = [&] { return std::make_shared<HashedSource>(source, hash_text(*source)); };
    return source_hashes_.get({address.data(), address.size()}, hash)->second;
}

std::shared_ptr<KernelFamily> LauncherCache::family_of(const Plan& plan)
{
    ByteKey key(plan.programs.size());
    for (const Program& program : plan.programs)
        key.add(hash_of(program.source), program.options, program.defines);
    for (const Launch& launch : plan.launches) {
        key.add(launch.program, launch.kernel, launch.arguments.size());
        for (const std::size_t index : launch.arguments) {
            const Argument& argument = plan.arguments[index];
            key.add(
                argument.kind, argument.type.scalar, static_cast<std::uint8_t>(argument.type.lanes),
                static_cast<std::uint16_t>(argument.kind == ArgumentKind::value ? argument.value.size() : 0));
        }
    }
    return families_.get(key.bytes(), [&] { return build_family(plan); });
}

std::shared_ptr<Launcher> LauncherCache::make(Plan plan)
{
    std::shared_ptr<KernelFamily> family = family_of(plan);
    return std::make_shared<Launcher>(std::move(plan), std::move(family), pool_);
}

std::shared_ptr<Launcher> LauncherCache::make_checked(const Dispatchable& kernel, const Configuration& values,
                                                      Plan plan)
{
    auto launcher = make(std::move(plan));
    if (launcher->family().is_checked)
        return launcher;
    for (const KnownAnswer& known : kernel.known_answers(values)) {
        const std::string wrong = programs_.verdict_on(known.plan, [&] {
            Launcher small(known.plan, family_of(known.plan), std::make_shared<ScratchPool>(device_->info));
            return find_wrong_answer(known, small, *device_);
        });
        if (const Device& device = device_->info; !wrong.empty())
            throw WrongAnswer(
                fmt::format("the kernel fails a check against a known answer on {} with {} {}: {}",
                            device.name, device.platform, device.driver, wrong));
    }
    launcher->family().is_checked = true;
    return launcher;
}

std::shared_ptr<LauncherCache> launchers_for(cl_command_queue queue, std::filesystem::path folder)
{
    if (queue == nullptr)
        throw InputError("there is no command queue");
    return std::make_shared<LauncherCache>(context_of(cl::CommandQueue(queue, true)), std::move(folder));
}

}  // namespace hone::detail
