#include "campaign/array_file.hpp"

#include <fstream>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/source/source.hpp"

namespace hone::detail {
namespace {

bool is_npy_file(const std::filesystem::path& path, std::string_view start)
{
    const std::string extension = to_lower(path.extension().string());
    return is_npy(start) || extension == ".npy" || extension == ".npz";
}

}  // namespace

std::filesystem::path data_path(const Text& node, Context& context)
{
    const std::string& text = node.text;
    // The first release read braces as any other letter.
    if (std::error_code ignored; std::filesystem::is_regular_file(context.folder / text, ignored))
        return context.folder / text;
    std::string name;
    for (std::size_t at = 0; at < text.size();) {
        const char letter = text[at++];
        if ((letter == '{' || letter == '}') && text[at] == letter) {
            ++at;
        } else if (letter == '{') {
            const std::size_t end = text.find('}', at);
            if (end == std::string::npos)
                fail_at(node.locate(at - 1, 1), "this '{' is not closed; write '{{' for a plain one");
            const std::size_t first = context.mark();
            const Expression part = context.bind(parse_formula(node, at, end - at), "a path");
            context.require_fixed(part, "a path");
            context.keep_structural_since(first);
            if (context.read_device_since(first))
                node.fail("a path cannot depend on the device");
            name += part.evaluate().to_string();
            at = end + 1;
            continue;
        }
        name += letter;
    }
    require_file(context.folder / name, node.location());
    return context.folder / name;
}

std::optional<NpyOutline> outline_of_file(const std::filesystem::path& path, const Location& where)
{
    std::string start(npy_header_bytes, '\0');
    std::ifstream file(path, std::ios::binary);
    if (!file)
        fail_at(where, fmt::format("cannot read {}", path.string()));
    start.resize(file.read(start.data(), std::ssize(start)).gcount());
    if (!is_npy_file(path, start))
        return std::nullopt;
    return located(where, path.string(), [&] { return npy_outline(start); });
}

Array read_array_file(const std::filesystem::path& path, const Layout& layout, const Location& where,
                      const Fields& fields, bool may_be_short)
{
    // Room for the widest scalars and any header, so that a wrong size can usually be explained.
    const std::uint64_t max_bytes =
        std::min(layout.scalar_count(), std::uint64_t{1} << 56) * 16 + (256 << 20);
    std::string content = read_named_file(path, where, max_bytes);
    return located(where, path.string(), [&] {
        const auto fitted = [&](Array array, const Layout& wanted) {
            return reshaped(may_be_short ? padded(std::move(array), wanted) : std::move(array), wanted);
        };
        if (is_npy_file(path, content) && !fields.empty() && npy_outline(content).has_records) {
            const Named<Array> records = parse_npy_records(content);
            Array structs = Array::zeros(layout.type, layout.shape);
            for (const Field& field : fields) {
                if (!records.contains(field.name))
                    throw InputError(fmt::format("its records have no field '{}'; they have {}", field.name,
                                                 join(vector_of(std::views::keys(records)), ", ")));
                set_field(structs, field, located({}, "the field " + field.name, [&] {
                              return narrowed(fitted(records.at(field.name),
                                                     {field.type, field_shape(layout.shape, field)}),
                                              field.type.scalar);
                          }));
            }
            return structs;
        }
        if (is_npy_file(path, content))
            return fitted(parse_npy(content), layout);
        const std::uint64_t wanted = element_count(layout.shape) * layout.type.size_bytes();
        if (content.size() > wanted || (content.size() < wanted && !may_be_short))
            throw InputError(fmt::format("it holds {} bytes, and {} as raw bytes takes {}", content.size(),
                                         describe_layout(layout.type, layout.shape), wanted));
        content.resize(wanted);
        const auto bytes = std::as_bytes(std::span(content));
        return Array{layout.type, layout.shape, {bytes.begin(), bytes.end()}};
    });
}

Array padded(Array array, const Layout& layout)
{
    if (element_count(array.shape) * array.type.lanes >= layout.scalar_count())
        return array;
    array = flattened(std::move(array));
    array.shape = {layout.scalar_count()};
    array.bytes.resize(layout.scalar_count() * array.type.size_bytes());
    return array;
}

}  // namespace hone::detail
