#include "backend/entry_points.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/option_words.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

constexpr std::string_view misfit_mark = "hone: ";

/// NVRTC has no <type_traits>. A kind is 'i' for integers, 'f' for floats and 'o' for anything else.
constexpr std::string_view templates_text = R"(
template <class... hone_T> struct hone_list { enum { hone_count = sizeof...(hone_T) }; };
template <class hone_R, class... hone_T> hone_list<hone_T...> hone_parameters_of(hone_R (*)(hone_T...));
template <int hone_N, class hone_L> struct hone_nth { typedef char type; };
template <class hone_H, class... hone_T> struct hone_nth<0, hone_list<hone_H, hone_T...> > { typedef hone_H type; };
template <int hone_N, class hone_H, class... hone_T>
struct hone_nth<hone_N, hone_list<hone_H, hone_T...> > : hone_nth<hone_N - 1, hone_list<hone_T...> > {};
template <class hone_T> struct hone_number { enum { hone_kind = 'o', hone_size = 0 }; };
template <class hone_T> struct hone_number<const hone_T> : hone_number<hone_T> {};
#define HONE_NUMBER(hone_T, hone_K) \
    template <> struct hone_number<hone_T> { enum { hone_kind = hone_K, hone_size = sizeof(hone_T) }; };
HONE_NUMBER(bool, 'i') HONE_NUMBER(char, 'i') HONE_NUMBER(signed char, 'i') HONE_NUMBER(unsigned char, 'i')
HONE_NUMBER(short, 'i') HONE_NUMBER(unsigned short, 'i') HONE_NUMBER(int, 'i') HONE_NUMBER(unsigned, 'i')
HONE_NUMBER(long, 'i') HONE_NUMBER(unsigned long, 'i') HONE_NUMBER(long long, 'i')
HONE_NUMBER(unsigned long long, 'i') HONE_NUMBER(float, 'f') HONE_NUMBER(double, 'f')
template <class hone_T> struct hone_takes {
    static constexpr bool hone_pointer(int, int) { return false; }
    static constexpr bool hone_value(int hone_K, int hone_S)
    {
        return hone_K == 'i' && hone_number<hone_T>::hone_kind == 'i' ? true
               : sizeof(hone_T) == hone_S && (hone_K == 'o' || hone_number<hone_T>::hone_kind == 'o' ||
                                              hone_number<hone_T>::hone_kind == hone_K);
    }
};
template <class hone_T> struct hone_takes<hone_T*> {
    static constexpr bool hone_pointer(int hone_K, int hone_S)
    {
        return hone_K == 'o' || hone_number<hone_T>::hone_size < 2 ||
               (hone_number<hone_T>::hone_kind == hone_K && hone_number<hone_T>::hone_size == hone_S);
    }
    static constexpr bool hone_value(int, int) { return false; }
};
)";

std::string check_parameter(std::size_t number, std::size_t position, const EntryPoint::Passed& passed,
                            const std::string& function)
{
    const bool is_value = passed.kind == ArgumentKind::value;
    const std::size_t scalar_bytes = size_bytes(passed.type.scalar);
    const bool is_opaque = passed.struct_bytes > 0 || passed.kind == ArgumentKind::null ||
                           passed.type.scalar == Scalar::f16 ||
                           (is_value ? passed.type.lanes > 1 : scalar_bytes == 1);
    const char kind = is_opaque ? 'o' : is_float(passed.type.scalar) ? 'f' : 'i';
    // A vector of three has no padding here.
    const std::uint64_t bytes =
        passed.struct_bytes > 0 ? passed.struct_bytes : scalar_bytes * (is_value ? passed.type.lanes : 1);
    const std::string type =
        passed.struct_bytes > 0 ? fmt::format("struct ({} bytes)", passed.struct_bytes) : passed.type.name();
    return fmt::format(
        "static_assert(hone_takes<hone_nth<{}, hone_parameters_{}>::type>::hone_{}('{}', {}), "
        "\"{}'{}' in 'args' is {}, but '{}' takes another type as its parameter {}\");\n",
        position, number, is_value ? "value" : "pointer", kind, bytes, misfit_mark, passed.name,
        passed.kind == ArgumentKind::null ? "a null pointer"
                                          : (is_value ? "a value of type " : "a buffer of ") + type,
        function, position + 1);
}

/// It has no binary, so the worker that measures builds it again and finds the same.
class MisfitModule : public Module {
public:
    explicit MisfitModule(std::string cause) : cause_(std::move(cause)) {}

    [[nodiscard]] std::unique_ptr<Kernel> kernel(const Plan& /*plan*/, const Launch& launch) const override
    {
        throw BadSignature(describe(launch.origin, cause_));
    }
    [[nodiscard]] Bytes binary() const override { return {}; }

private:
    std::string cause_;
};

}  // namespace

std::string source_with_defines(const Program& program)
{
    std::string text;
    for (const auto& [name, value] : program.defines)
        text += fmt::format("#undef {0}\n#define {0} {1}\n", name, value);
    return text + "#line 1\n" + *program.source + "\n";
}

std::vector<std::string> split_options(std::string_view options)
{
    std::vector<std::string> words = option_words(options, " ");
    for (std::string& word : words)
        std::erase(word, '"');
    std::erase(words, "");
    return words;
}

std::string_view parameter_templates()
{
    return templates_text;
}

std::string check_parameters(std::size_t number, const std::string& function,
                             std::span<const EntryPoint::Passed> passed)
{
    std::string text = fmt::format("{0}typedef decltype(hone_parameters_of({1})) hone_parameters_{2};\n"
                                   "static_assert(hone_parameters_{2}::hone_count == {3}, "
                                   "\"{4}'args' passes {3} arguments, but '{1}' takes another number\");\n",
                                   args_lines, function, number, passed.size(), misfit_mark);
    for (std::size_t position = 0; position < passed.size(); ++position)
        text += check_parameter(number, position, passed[position], function);
    return text.append(own_lines);
}

BuildResult failed_build(const std::string& log)
{
    constexpr std::size_t kept_bytes = 8192;
    for (const std::string& line : split(log, '\n')) {
        const std::size_t error = line.find("error: ");
        if (error == std::string::npos)
            continue;
        if (!line.starts_with("<args>"))
            break;
        const std::size_t mark = line.rfind(misfit_mark);
        std::string cause = mark != std::string::npos
                                ? line.substr(mark + misfit_mark.size())
                                : "the function cannot be called with this 'name' and 'args': " +
                                      line.substr(line.find(' ', error) + 1);
        if (mark != std::string::npos)
            std::erase_if(cause, [](char letter) { return letter == '"' || letter == '\\'; });
        return {std::make_shared<MisfitModule>(std::move(cause))};
    }
    return {.log = std::string(trim(log.substr(0, kept_bytes))) +
                   (log.size() > kept_bytes ? "\n[log cut]" : "")};
}

std::size_t find_entry_point(const std::vector<EntryPoint>& entry_points, const Plan& plan,
                             const Launch& launch)
{
    const auto found = std::ranges::find(entry_points, entry_point_of(plan, launch).key(), &EntryPoint::key);
    if (found == entry_points.end())
        throw BadSignature(
            describe(launch.origin, fmt::format("the program was not built to call '{}' with these arguments",
                                                launch.kernel)));
    return found - entry_points.begin();
}

Bytes widened(const Argument& argument, std::span<const std::byte> value)
{
    Bytes bytes(value.begin(), value.end());
    const bool is_negative = !argument.is_struct && argument.type.lanes == 1 && !value.empty() &&
                             Array{argument.type, {1}, bytes}.get(0) < 0;
    bytes.resize(std::max(bytes.size(), sizeof(std::uint64_t)), is_negative ? std::byte{0xff} : std::byte{0});
    return bytes;
}

}  // namespace hone::detail
