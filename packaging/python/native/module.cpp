#include "conversions.hpp"
#include "hone/error.hpp"

NB_MODULE(_core, module)
{
    namespace nb = nanobind;
    // A pool that a forked process inherits is left alone on purpose.
    nb::set_leak_warnings(false);
    const nb::exception<hone::Error> error(module, "Error", PyExc_RuntimeError);
    const nb::exception<hone::InputError> input_error(module, "InputError", error);
    const nb::exception<hone::MachineError> machine_error(module, "MachineError", error);
    module.attr("version") = HONE_VERSION;
    hone::python::bind_tuning(module);
    hone::python::bind_script(module);
    hone::python::bind_routines(module);
}
