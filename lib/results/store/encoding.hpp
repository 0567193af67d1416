#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "plan/problem.hpp"

// The JSON that the database and the winners file hold. Nothing is lost in it: where plain JSON cannot hold
// a value, it has {"float": "inf"} or {"bytes": "e9"}.

namespace hone::detail {

/// `T` is Value, double or std::string, here and in `decode`.
template <class T>
[[nodiscard]] Json encode(const Named<T>& named);
[[nodiscard]] Json encode(const std::vector<std::string>& texts);
[[nodiscard]] Json encode(const std::vector<Parameter>& parameters);
[[nodiscard]] Json encode(const std::vector<Objective>& objectives);
[[nodiscard]] Json encode(const std::vector<KernelShare>& kernels);
[[nodiscard]] Json encode(const SpaceSize& space);
/// Leaves out the index, which says nothing about another day or machine.
[[nodiscard]] Json encode(const Device& device);

/// The same as `dump(encode(config))`, but quick for whole numbers: an import stores a million of these.
[[nodiscard]] std::string encode_as_text(const Configuration& config);

/// These fill an empty target, and throw InputError on JSON of another form.
template <class T>
void decode(const Json& json, Named<T>& named);
void decode(const Json& json, std::vector<std::string>& texts);
void decode(const Json& json, std::vector<double>& numbers);
void decode(const Json& json, std::vector<Parameter>& parameters);
void decode(const Json& json, std::vector<Objective>& objectives);
void decode(const Json& json, std::vector<KernelShare>& kernels);
void decode(const Json& json, SpaceSize& space);
void decode(const Json& json, Device& device);

/// Equal for equal values of the same kind: 1, 1.0, "1" and true all differ.
[[nodiscard]] std::string key_of(const Value& value);
/// Likewise, in whatever order the names come.
[[nodiscard]] std::string key_of(const Named<Value>& values);
/// Equal where one problem's results apply to the other.
[[nodiscard]] std::string problem_key(const ProblemInfo& info);

/// The parts in which two identities differ.
[[nodiscard]] std::vector<std::string> changed_parts(const Named<std::string>& before,
                                                     const Named<std::string>& after);

/// Rounds a measurement for files that people read; no timer gives more.
[[nodiscard]] double six_digits(double value);

}  // namespace hone::detail
