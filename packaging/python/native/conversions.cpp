#include "conversions.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "hone/error.hpp"

namespace hone::python {

Value value_from(nb::handle object)
{
    if (nb::isinstance<nb::bool_>(object))
        return nb::cast<bool>(object);
    if (nb::isinstance<nb::str>(object))
        return nb::cast<std::string>(object);
    if (nb::isinstance<nb::list>(object) || nb::isinstance<nb::tuple>(object)) {
        Value::List items;
        for (const nb::handle item : object)
            items.push_back(value_from(item));
        return items;
    }
    if (nb::hasattr(object, "tolist"))
        return value_from(object.attr("tolist")());
    if (nb::isinstance<nb::float_>(object))
        return nb::cast<double>(object);
    if (std::int64_t number = 0; nb::try_cast(object, number))
        return number;
    throw InputError(
        fmt::format("expected a boolean, a 64-bit number, text or a list, not {}", nb::repr(object).c_str()));
}

Named<Value> values_from(nb::handle dictionary)
{
    Named<Value> values;
    for (const auto [name, value] : nb::cast<nb::dict>(dictionary))
        values.set(nb::str(name).c_str(), value_from(value));
    return values;
}

detail::Bytes bytes_from(nb::handle buffer)
{
    Py_buffer view;
    if (PyObject_GetBuffer(buffer.ptr(), &view, PyBUF_SIMPLE) != 0)
        throw nb::python_error();
    const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> owner(&view, PyBuffer_Release);
    const auto* first = static_cast<const std::byte*>(view.buf);
    return {first, first + view.len};
}

Named<detail::Array> arrays_from(nb::handle dictionary)
{
    Named<detail::Array> arrays;
    for (const auto [key, parts] : nb::cast<nb::dict>(dictionary)) {
        const std::string name = nb::str(key).c_str(), type_name = nb::cast<std::string>(parts[0]);
        const auto type = detail::parse_type(type_name);
        if (!type)
            throw InputError(fmt::format("the array '{}' holds {}, which no kernel takes", name, type_name));
        arrays.set(name, {*type, nb::cast<detail::Shape>(parts[1]), bytes_from(parts[2])});
    }
    return arrays;
}

nb::str to_python(std::string_view text)
{
    return nb::steal<nb::str>(
        PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

nb::object to_python(const Value& value)
{
    if (value.is_list()) {
        nb::list items;
        for (const Value& item : value.as_list())
            items.append(to_python(item));
        return items;
    }
    if (value.is_text())
        return to_python(std::string_view(value.as_text()));
    return value.is_bool()  ? nb::cast(value.as_bool())
           : value.is_int() ? nb::cast(value.as_int())
                            : nb::cast(value.as_float());
}

nb::object to_python(const detail::Array& array)
{
    // In the order of Scalar.
    constexpr std::array names{"i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"};
    detail::Shape shape = array.shape;
    if (array.type.lanes > 1)
        shape.push_back(array.type.stored_lanes());
    return nb::make_tuple(names.at(static_cast<std::size_t>(array.type.scalar)), shape,
                          nb::bytearray(array.bytes.data(), array.bytes.size()));
}

Shared share(nb::handle object)
{
    return {new nb::object(nb::borrow(object)), [](nb::object* held) {
                const nb::gil_scoped_acquire locked;
                delete held;
            }};
}

std::vector<detail::Rule> rules_from(nb::handle list)
{
    std::vector<detail::Rule> rules;
    for (const nb::handle rule : list)
        rules.push_back({nb::cast<std::string>(rule[0]), nb::cast<std::vector<std::string>>(rule[1]),
                         [holds = share(rule[2])](const Configuration& values) {
                             const nb::gil_scoped_acquire locked;
                             return static_cast<bool>(nb::bool_((*holds)(to_python(values))));
                         }});
    return rules;
}

std::function<bool()> Interruptible::is_cancelled()
{
    return [this] {
        // Beside a busy Python thread, each wait for the lock takes milliseconds.
        constexpr double gap_ms = 40;
        if (is_raised_ || clock_.elapsed_ms() < asked_ms_ + gap_ms)
            return is_raised_.load();
        asked_ms_ = clock_.elapsed_ms();
        const nb::gil_scoped_acquire locked;
        if (PyErr_CheckSignals() != 0) {
            raised_ = std::make_exception_ptr(nb::python_error());
            is_raised_ = true;
        }
        return is_raised_.load();
    };
}

}  // namespace hone::python
