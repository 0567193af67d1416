#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "base/random.hpp"
#include "plan/layout.hpp"
#include "plan/plan.hpp"

namespace hone::detail {

/// The words that name each FillKind.
[[nodiscard]] const std::vector<std::string>& fill_words();

/// Where an array's values come from: an input's `fill`, or an output's `expected`.
struct Fill {
    using Kind = FillKind;

    Kind kind = Kind::constant;
    ExpressionList operands;
    std::filesystem::path path;
    std::shared_ptr<const Array> data;  ///< a file's, once it is read, or what a program gave instead
    Location location;
    Named<Fields> structs;  ///< of the buffers that an expression reads

    /// For a buffer of structs, these stand in for all of the above: a fill for each field, and the input
    /// that gives any other fields their values.
    Fields fields;
    std::vector<Fill> parts;
    std::string start;

    /// Whether any of its values follow the seed, and whether each is drawn alone.
    [[nodiscard]] bool is_random() const;
    [[nodiscard]] bool is_wholly_random() const;

    /// The buffers that its expressions read.
    [[nodiscard]] std::vector<std::string> arrays() const;
    /// Those of its parts too.
    [[nodiscard]] ExpressionList expressions() const;

    /// Finds what mistakes it can without making the array: an expression is tried at both ends.
    void check(const Layout& layout, const Named<Array>& inputs) const;

    /// `inputs` holds those that an expression may read.
    [[nodiscard]] Array make(const Layout& layout, Random random, const Named<Array>& inputs) const;

    /// A file must have been read.
    [[nodiscard]] std::string canonical() const;
};

/// The fill that makes a configuration's own input.
[[nodiscard]] Fill fill_of(const OwnInput& input);

/// Each name has its own stream, so that adding an argument changes no other.
[[nodiscard]] Random random_for(std::uint64_t seed, const std::string& argument);

}  // namespace hone::detail
