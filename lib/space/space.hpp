#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/location.hpp"
#include "base/random.hpp"
#include "hone/error.hpp"
#include "hone/value.hpp"

namespace hone::detail {

/// For each parameter, the index of its value.
using ValueIndices = std::vector<std::uint32_t>;

struct ValueIndicesHash {
    std::size_t operator()(const ValueIndices& config) const;
};

/// A condition on some parameters.
struct Constraint {
    std::string text;  ///< as the user wrote it
    Location location;
    std::vector<std::size_t> parameters;  ///< those that `holds` reads; the others may be unset
    std::function<bool(const ValueIndices&)> holds;
};

/// No configuration is valid with these variables on this device. A sweep goes on to its other sizes.
class NothingFits : public InputError {
public:
    NothingFits(const Location& where, std::string_view message) : InputError(describe(where, message)) {}
};

enum class Neighbourhood {
    hamming,   ///< one parameter takes any other value
    adjacent,  ///< one parameter moves to its next valid value, up or down
};

/// The valid configurations. Immutable, and cheap to copy.
class Space {
public:
    /// Throws NothingFits, naming the constraint that emptied it, if nothing is valid.
    Space(std::vector<Parameter> parameters, std::vector<Constraint> constraints);

    /// Exactly these configurations, as in a recording.
    [[nodiscard]] static Space from_list(std::vector<Parameter> parameters,
                                         std::vector<ValueIndices> configs);

    [[nodiscard]] const std::vector<Parameter>& parameters() const;
    /// Sets of parameters such that no constraint reads from two. A space made from a list knows of none.
    [[nodiscard]] const std::vector<std::vector<std::size_t>>& groups() const;

    /// False when it is too large to list: `count` is then an estimate, and `at` and `index_of` are not
    /// offered.
    [[nodiscard]] bool is_listed() const;
    [[nodiscard]] double count() const;
    /// In the order of nested loops with the last parameter innermost.
    [[nodiscard]] ValueIndices at(std::size_t index) const;
    [[nodiscard]] std::optional<std::size_t> index_of(const ValueIndices& config) const;

    [[nodiscard]] bool is_valid(const ValueIndices& config) const;

    /// The first valid configuration and the one after `config`, in the order of `at`, listed or not. Where
    /// constraints are too tangled to count exactly, these may pass over configurations that are hard to
    /// find.
    [[nodiscard]] ValueIndices first() const;
    [[nodiscard]] std::optional<ValueIndices> next(const ValueIndices& config) const;

    /// A valid configuration: uniform in a listed space, and as near to that as is practical otherwise.
    [[nodiscard]] ValueIndices sample(Random& random) const;

    /// Valid ones only.
    [[nodiscard]] std::vector<ValueIndices> neighbours(const ValueIndices& config, Neighbourhood kind) const;

    /// `config` if it is valid, else a valid configuration close to it.
    [[nodiscard]] ValueIndices repair(const ValueIndices& config, Random& random) const;

    [[nodiscard]] Configuration values(const ValueIndices& config) const;
    /// Nothing unless `values` names exactly these parameters, with values that they have. May be invalid.
    [[nodiscard]] std::optional<ValueIndices> find(const Configuration& values) const;

    /// The first constraint that `config` breaks, or null.
    [[nodiscard]] const Constraint* broken_by(const ValueIndices& config) const;

private:
    struct State;
    explicit Space(std::shared_ptr<const State> state);
    std::shared_ptr<const State> state_;
};

}  // namespace hone::detail
