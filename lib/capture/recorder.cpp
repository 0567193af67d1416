#include "capture/recorder.hpp"

#include <random>

#include <fmt/format.h>

#include "base/os/driver_list.hpp"
#include "base/os/file.hpp"
#include "base/os/foreground.hpp"
#include "base/os/system.hpp"
#include "base/wire.hpp"
#include "evaluate/pool/worker_link.hpp"

namespace hone::detail {
namespace {

std::filesystem::path capture_driver_path()
{
    const auto path = std::filesystem::absolute(worker_path()).replace_filename("hone-capture.so");
    if (const SharedLibrary library(path.c_str()); !library.is_loaded())
        throw MachineError("the driver that captures a program does not load: " + library.error());
    return path;
}

std::string real_drivers()
{
    // Inside another capture, the loader is told only of that one's driver.
    if (const auto outer = environment_variable(real_drivers_variable))
        return *outer;
    std::string lines;
    for (const ListedDriver& driver : listed_drivers())
        if (!driver.library.empty())
            lines += driver.library + "\n";
    return lines;
}

}  // namespace

Recorder::Recorder(const std::filesystem::path& folder, const CaptureSettings& settings)
    : vendors_(absolute(folder) / ".driver"),
      records_(absolute(folder) / fmt::format(".records-{:08x}", std::random_device()()))
{
    const std::filesystem::path driver = capture_driver_path();
    for (const auto& made : {vendors_, records_})
        if (std::error_code error; !create_directories(made, error) && error)
            throw InputError(fmt::format("cannot write in {}: {}", folder.string(), error.message()));
    // It stays, for processes of the program that outlive the capture.
    write_file(vendors_ / "hone.icd", driver.string() + "\n");
    const Bytes bytes = wire::encode(settings);
    write_file(records_ / "settings", {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

Recorder::~Recorder()
{
    std::error_code ignored;
    remove_all(records_, ignored);
}

Exit Recorder::run(const std::vector<std::string>& command, bool sends_output_to_error) const
{
    // The loader of CUDA's toolkit puts no slash between the folder and its files.
    Named<std::string> environment{{"OCL_ICD_VENDORS", vendors_ / ""},
                                   {"OCL_ICD_FILENAMES", ""},
                                   {real_drivers_variable, real_drivers()},
                                   {record_folder_variable, records_}};
    // From their caches on disk, these two would build from binaries.
    for (const auto& [name, value] :
         {std::pair{"OPENCV_OPENCL_CACHE_ENABLE", "0"}, {"PYOPENCL_NO_CACHE", "1"}})
        if (!environment_variable(name))
            environment.set(name, value);
    return run_in_foreground({command, environment}, sends_output_to_error);
}

}  // namespace hone::detail
