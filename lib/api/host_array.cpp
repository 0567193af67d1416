#include "hone/host_array.hpp"

#include <fmt/format.h>

#include "api/conversions.hpp"
#include "base/npy.hpp"
#include "base/os/file.hpp"
#include "base/text.hpp"

namespace hone {
namespace {

/// NumPy's names, since OpenCL's "int8" and "float16" mean something else there.
std::string unambiguous_name(detail::DataType type)
{
    const std::string scalar = detail::with_scalar(type.scalar, []<class T>(T) -> std::string {
        if constexpr (std::is_same_v<T, detail::Half>)
            return "float16";
        else
            return type_name<T>();
    });
    return type.lanes == 1 ? scalar : fmt::format("{}x{}", scalar, type.lanes);
}

}  // namespace

HostArray::HostArray(std::string_view type, std::vector<std::uint64_t> shape, std::vector<std::byte> bytes)
    : shape_(std::move(shape)), bytes_(std::move(bytes))
{
    const auto parsed = detail::parse_type(type);
    if (!parsed)
        throw InputError(
            fmt::format("unknown type '{}'{}", type, detail::did_you_mean(type, detail::type_names())));
    type_ = unambiguous_name(*parsed);
    if (const auto needed = detail::element_count(shape_) * parsed->size_bytes(); needed != bytes_.size())
        throw InputError(
            fmt::format("an array of this shape and type has {} bytes, not {}", needed, bytes_.size()));
}

HostArray HostArray::load(const std::filesystem::path& path)
{
    const std::string content = detail::read_file(path);
    try {
        return detail::host_array_of(detail::parse_npy(content));
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", path.string(), error.what()));
    }
}

void HostArray::save(const std::filesystem::path& path) const
{
    detail::write_file(path, detail::format_npy(detail::array_of(*this)));
}

void HostArray::require_type(std::string_view wanted) const
{
    const detail::DataType held = detail::parse_type(type_).value(),
                           asked = detail::parse_type(wanted).value();
    if (held.scalar != asked.scalar || (asked.lanes > 1 && asked.lanes != held.lanes))
        throw InputError(fmt::format("the array holds {}, not {}", type_, wanted));
}

HostArray detail::host_array_of(Array array)
{
    return {unambiguous_name(array.type), std::move(array.shape), std::move(array.bytes)};
}

}  // namespace hone
