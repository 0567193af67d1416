#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/array.hpp"
#include "base/location.hpp"
#include "hone/named.hpp"
#include "hone/value.hpp"
#include "plan/step.hpp"

namespace hone::detail {

enum class ArgumentKind : std::uint8_t {
    value,     ///< a scalar, vector or struct, passed by value
    buffer,    ///< global memory
    constant,  ///< a buffer in constant memory
    local,
    image,  ///< shape (width), (height, width) or (depth, height, width); 1, 2 or 4 lanes are its channels
    sampler,
    null,  ///< a null pointer, in place of a buffer
};

enum class Role : std::uint8_t {
    input,    ///< must not change
    output,   ///< every element must be written
    inout,    ///< restored before each run
    scratch,  ///< not checked
};

enum class Addressing : std::uint8_t { none, clamp_to_edge, clamp, repeat, mirrored_repeat };

struct Sampler {
    bool normalized_coordinates = false;
    bool linear_filter = false;
    Addressing addressing = Addressing::clamp_to_edge;
};

/// Something that a launch passes to its kernel.
struct Argument {
    std::string name;
    ArgumentKind kind = ArgumentKind::buffer;
    DataType type;
    Shape shape;
    Role role = Role::input;
    /// A value's bytes. For scratch memory: nothing, one element that fills it before each run, or a table.
    Bytes value;
    bool is_struct = false;      ///< a value whose `type` means nothing, or memory with `fields`
    bool is_normalized = false;  ///< an image of 8- or 16-bit integers that kernels read as floats
    Sampler sampler;
    Fields fields;

    [[nodiscard]] bool has_memory() const
    {
        return kind == ArgumentKind::buffer || kind == ArgumentKind::constant || kind == ArgumentKind::image;
    }
    [[nodiscard]] std::uint64_t size_bytes() const { return element_count(shape) * type.size_bytes(); }
    [[nodiscard]] std::size_t element_bytes() const
    {
        return fields.empty() ? type.size_bytes() : shape.back();
    }
    /// Whether it holds an answer after a run.
    [[nodiscard]] bool is_result() const
    {
        return has_memory() && (role == Role::output || role == Role::inout);
    }
};

/// Whether one's memory could stand in for the other's.
[[nodiscard]] inline bool has_same_layout(const Argument& left, const Argument& right)
{
    return left.kind == right.kind && left.type == right.type && left.shape == right.shape &&
           left.is_normalized == right.is_normalized && left.fields == right.fields;
}

/// How an array is made. In the order of the words that name them.
enum class FillKind : std::uint8_t {
    constant,
    uniform,
    normal,
    integers,
    linear,
    identity,
    expression,
    file
};

/// An input whose shape or fill depends on the configuration, and which is therefore in no workload.
struct OwnInput {
    struct Part {
        FillKind kind = FillKind::constant;
        DeferredList operands;
    };

    Argument argument;
    std::vector<Part> fills;  ///< one, or one for each field
};

/// A value as the compiler is given it: booleans are 1 and 0, and a list's items are separated by commas.
[[nodiscard]] std::string define_text(const Value& value);

/// A function that a C or C++ compiler must be told of, to instantiate it and to check what it is passed.
struct EntryPoint {
    struct Passed {
        std::string name;
        ArgumentKind kind = ArgumentKind::buffer;
        DataType type;
        std::uint64_t struct_bytes = 0;  ///< of the value or of one element, if that is a struct
    };

    std::string name;  ///< it may have a namespace and template arguments
    std::vector<Passed> arguments;
    bool returns_time = false;  ///< a host function gives its own, in milliseconds

    /// Equal for those that are called alike, whatever their arguments' names.
    [[nodiscard]] std::string key() const;
};

/// One build. It needs no file: the user's #include lines are already expanded in the source.
struct Program {
    std::shared_ptr<const std::string> source;
    Named<std::string> defines;  ///< only those that the source can see, so that equal programs build once
    std::string options;
    std::vector<EntryPoint> entry_points;  ///< OpenCL needs none
    std::string compiler;                  ///< for the host, in place of $CC or $CXX

    /// Equal for programs that compile to the same thing.
    [[nodiscard]] std::string key() const;
};

struct Launch {
    std::size_t program = 0;  ///< an index into Plan::programs
    std::string kernel;
    std::vector<std::size_t> arguments;  ///< indices into Plan::arguments
    std::vector<std::uint64_t> global;   ///< work-items; a multiple of `local`
    std::vector<std::uint64_t> local;    ///< empty: the driver chooses
    Location origin;                     ///< where to point when the arguments do not fit the kernel
    std::vector<std::uint64_t> offset;   ///< of the global ids; empty: none
};

/// Everything needed to run one configuration, as plain data. The tuner and applications execute the same.
struct Plan {
    std::vector<Argument> arguments;
    std::vector<Program> programs;
    std::vector<Launch> launches;  ///< each with the sizes of its first run
    std::vector<Step> steps;       ///< empty: the launches run in order, and are timed together
    /// Scratch memory through which swapped results get back to their own, one for each type and shape.
    std::vector<std::size_t> spares;
    std::vector<OwnInput> own_inputs;  ///< each may read those before it
    std::vector<Argument> checked;     ///< what the workload's checking function takes

    /// These return the index. A program equal to an earlier one adds only its entry points to that.
    std::size_t add_argument(Argument argument);
    std::size_t add_program(Program program);
};

[[nodiscard]] EntryPoint entry_point_of(const Plan& plan, const Launch& launch);

/// Fails unless `local` has as many dimensions as `items`, which become work-items if they count groups.
void count_work_items(Shape& items, const Shape& local, bool counts_groups, const Location& items_origin,
                      const Location& local_origin);
/// Makes `global` a multiple of `local`. Fails on more dimensions than a launch has, or an `offset` of
/// others.
void round_to_groups(Launch& launch, const Location& origin);

/// A value argument that holds `value`, whose bytes are those of `type`.
template <class T>
[[nodiscard]] Argument value_argument(std::string name, DataType type, const T& value)
{
    const auto* first = reinterpret_cast<const std::byte*>(&value);
    return {.name = std::move(name),
            .kind = ArgumentKind::value,
            .type = type,
            .value = {first, first + sizeof value}};
}

}  // namespace hone::detail
