#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "base/array.hpp"
#include "base/stopwatch.hpp"
#include "campaign/spec.hpp"
#include "hone/value.hpp"

// The module hone._core, whose functions hone/_core.pyi lists. It knows nothing of NumPy: an array is a
// type's name, a shape and a buffer.

namespace hone::python {

namespace nb = nanobind;

void bind_tuning(nb::module_& module);
void bind_script(nb::module_& module);
void bind_routines(nb::module_& module);

[[nodiscard]] Value value_from(nb::handle object);
[[nodiscard]] Named<Value> values_from(nb::handle dictionary);
[[nodiscard]] detail::Bytes bytes_from(nb::handle buffer);
[[nodiscard]] Named<detail::Array> arrays_from(nb::handle dictionary);

/// Bytes that are not UTF-8, as in some build logs, are replaced.
[[nodiscard]] nb::str to_python(std::string_view text);
[[nodiscard]] nb::object to_python(const Value& value);
[[nodiscard]] nb::object to_python(const detail::Array& array);
[[nodiscard]] inline nb::object to_python(double number)
{
    return nb::float_(number);
}

template <class T>
[[nodiscard]] nb::dict to_python(const Named<T>& named)
{
    nb::dict dictionary;
    for (const auto& [name, item] : named)
        dictionary[name.c_str()] = to_python(item);
    return dictionary;
}

/// Leaves `target` as it is if the dictionary lacks the key, or has None there.
template <class T>
void read_key(const nb::dict& dictionary, const char* key, T& target)
{
    if (dictionary.contains(key) && !dictionary[key].is_none())
        target = nb::cast<T>(dictionary[key]);
}

/// An object that any thread may copy and drop. Using it needs the interpreter's lock.
using Shared = std::shared_ptr<nb::object>;
[[nodiscard]] Shared share(nb::handle object);

/// Each item is a text, the names of the parameters that it reads, and a function of their values.
[[nodiscard]] std::vector<detail::Rule> rules_from(nb::handle list);

/// Lets other Python threads run during long work, and Ctrl-C end it.
class Interruptible {
public:
    /// For the work to ask.
    [[nodiscard]] std::function<bool()> is_cancelled();

    /// Raises what a signal's handler raised, once the work has stopped.
    template <class Work>
    auto run(const Work& work)
    {
        auto result = [&] {
            const nb::gil_scoped_release unlocked;
            return work();
        }();
        if (raised_)
            std::rethrow_exception(raised_);
        return result;
    }

private:
    detail::Stopwatch clock_;
    std::atomic<double> asked_ms_ = 0;
    std::atomic<bool> is_raised_ = false;
    std::exception_ptr raised_;
};

}  // namespace hone::python
