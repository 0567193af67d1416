#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <variant>

#include "campaign/term.hpp"
#include "plan/routine.hpp"

// A campaign as data. A front end checks only its own syntax. What the parts mean, and whether they fit
// together, is checked once for all front ends, by CampaignFile.

namespace hone::detail {
namespace spec {

/// The first three are in the order of Verify::Reference, Role and Addressing.
inline const std::vector<std::string> reference_words{"",     "expected", "kernels", "configuration",
                                                      "host", "check"};
inline const std::vector<std::string> role_words{"input", "output", "inout", "scratch"};
inline const std::vector<std::string> addressing_words{"none", "clamp_to_edge", "clamp", "repeat",
                                                       "mirrored_repeat"};
inline const std::vector<std::string> limit_keys{"rtol", "atol", "max_ulp", "norm_rtol"};
inline const std::vector<std::string> space_words{"global", "constant", "local", "image"};
/// What each of `space_words` stands for.
inline constexpr std::array memory_kinds{ArgumentKind::buffer, ArgumentKind::constant, ArgumentKind::local,
                                         ArgumentKind::image};

template <class T>
struct Placed {
    T value{};
    Location location;
};

struct Entry {
    Text name;
    Term value;
};
using Entries = std::vector<Entry>;

struct Parameter {
    Text name;
    Term values;  ///< a list, or an expression that gives one
    std::optional<Text> default_value;
};

/// An input's values, or those expected of an output.
struct Fill {
    std::optional<Text> kind;  ///< without it, `operands` is a word such as `zeros`, or an expression
    Term operands;
    Location location;
};

/// An argument, or a field of a struct.
struct Argument {
    Text name;
    Location location;
    ArgumentKind kind = ArgumentKind::value;
    Text type;
    std::optional<Term> shape;  ///< memory without one has that of its file
    std::optional<Term> value;
    std::vector<Argument> fields;  ///< where the type is "struct"
    bool is_packed = false;
    Placed<Role> role{Role::input};
    std::optional<Fill> fill;
    std::optional<Placed<bool>> normalized;  ///< an image's channels, or a sampler's coordinates
    bool linear_filter = false;
    Placed<Addressing> addressing{Addressing::clamp_to_edge};

    [[nodiscard]] bool is_output() const { return role.value == Role::output || role.value == Role::inout; }
};

/// What a kernel and a host function share.
struct Function {
    Location location;
    std::optional<Text> name;
    std::optional<Term> source;  ///< files, or else
    std::optional<Term> code;
    std::optional<Term> args;  ///< by default every argument, in order
    std::optional<Term> options;
    std::vector<Argument> values;  ///< written in place: `args` has their names, which mean them only there
};

/// In `args`, unless an argument has this name.
inline const std::string null_word = "null";

struct Kernel : Function {
    std::optional<Term> global;
    std::optional<Placed<Term>> groups;
    std::optional<Term> local;
    std::optional<Term> offset;
    Entries defines;
    Placed<bool> is_virtual;
    std::optional<Placed<Entries>> limits;
    std::optional<Text> language;
    std::optional<Text> compiler;  ///< these two are for a function on the host
    Placed<bool> returns_time;
};

struct Step;

struct Loop {
    Entry variable;  ///< and the list that it goes over
    std::optional<Text> until;
    std::vector<Step> steps;
};

struct Swap {
    Text first;
    Text second;
};

struct Copy {
    Text from;
    Text to;
};

/// An item of `kernels`.
struct Step {
    /// The entries are buffers to fill, with their values.
    std::variant<Kernel, Loop, Swap, Entries, Copy> action;
    std::optional<Text> when;
    bool is_timed = true;
    Location location;
};

struct Host : Function {
    std::optional<bool> is_cpp;
    std::optional<Term> timeout_seconds;
};

/// A host function that judges the outputs.
struct Check : Host {};

struct Expected {
    Text name;  ///< an output's, or "bodies.x" for one field
    Fill values;
};

/// One tolerance.
struct Limit {
    std::string key;             ///< one of `limit_keys`
    std::optional<Text> output;  ///< without it, for every output that has none of its own
    Term value;
};

struct Verify {
    /// The entries are the values of a configuration that is trusted.
    using Reference =
        std::variant<std::monostate, std::vector<Expected>, std::vector<Step>, Entries, Host, Check>;

    Location location;
    Placed<Reference> reference;
    std::optional<Placed<Entries>> types;
    std::vector<Limit> limits;
    std::vector<Term> pairs, unordered, ignore;
    Entries first, mask;
    std::vector<Entries> also;

    /// An output's own limit, or else the one for all. Null if there is none. Fails if there are two.
    [[nodiscard]] const Term* limit(const std::string& output, const std::string& key) const;
};

struct Metric {
    Text name;
    Text expression;
    /// In place of the expression. It is given the parameters, `time`, what was observed and earlier metrics.
    std::function<double(const Configuration&)> function;
};

struct Objective {
    Text metric;
    bool maximize = false;
    Location location;
};

struct Search {
    Location location;
    std::optional<Text> strategy;
    Entries options;
    std::optional<Term> seed, max_evals, fraction, time_limit_seconds, target, patience;
};

struct Measure {
    std::optional<Term> iterations, warmup, cooldown_seconds, compile_seconds, run_seconds;
    bool cold_cache = false;
    std::vector<Term> observers;
};

/// 0 unless the word is one of image1d, image2d_t and the like.
[[nodiscard]] std::size_t image_dimensions(std::string_view word);

/// Null if no part has that name.
template <class Part>
const Part* find(const std::vector<Part>& parts, std::string_view name)
{
    const auto found = std::ranges::find_if(parts, [&](const Part& part) { return part.name.text == name; });
    return found != parts.end() ? &*found : nullptr;
}

/// Fails if the name is taken.
template <class Part>
void add(std::vector<Part>& parts, std::type_identity_t<Part> part)
{
    if (find(parts, part.name.text) != nullptr)
        fail_at({.file = part.name.location().file}, "'" + part.name.text + "' was given before");
    parts.push_back(std::move(part));
}

}  // namespace spec

/// Texts by their paths, which are relative to the campaign.
using SourceFiles = std::map<std::string, std::string>;

struct CampaignSpec {
    std::string file;              ///< names the whole in messages
    std::filesystem::path folder;  ///< where the files that it names are found
    std::optional<Text> name;      ///< by default the routine's, or else the file's
    spec::Entries variables;
    spec::Placed<spec::Entries> sweep;
    std::vector<spec::Entries> cases;  ///< in place of the sweep's lists
    std::vector<spec::Parameter> parameters;
    spec::Entries derived;
    std::vector<Term> constraints;
    std::vector<Rule> rules;      ///< constraints that are functions
    std::optional<Text> routine;  ///< in place of the next three
    std::vector<spec::Argument> arguments;
    std::vector<spec::Step> kernels;
    std::optional<spec::Verify> verify;
    std::vector<spec::Metric> metrics;
    std::vector<spec::Objective> objectives;
    spec::Search search;
    spec::Measure measure;
    /// The command whose launch the default configuration repeats.
    std::optional<Text> captured_from;

    std::shared_ptr<const SourceFiles> files;  ///< unless null, in place of the folder's source files
    Named<std::string> input_sizes;  ///< expressions for `len(x)` and `x.shape`, where no data file tells

    std::vector<std::string> notices;  ///< where the front end departs from what it was given
    /// Why it has no kernels although its file has one, such as one in CUDA: a whole InputError's message.
    std::optional<std::string> cannot_run;
};

}  // namespace hone::detail
