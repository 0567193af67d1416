#include "search/tuner/workspace.hpp"

#include <cctype>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/npy.hpp"
#include "base/os/file.hpp"

namespace hone::detail {
namespace {

/// Names come from the campaign, and may hold slashes or be of any length.
std::string file_name_for(std::string text)
{
    std::erase(text, ' ');
    for (char& letter : text)
        if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && letter != '=' && letter != ',' &&
            letter != '-')
            letter = '_';
    return text.substr(0, 120);
}

}  // namespace

void save_arrays(const std::filesystem::path& folder, const Named<Array>& arrays, std::string_view suffix)
{
    std::error_code error;
    if (create_directories(folder, error); error)
        throw InputError(fmt::format("cannot make {}: {}", folder.string(), error.message()));
    for (const auto& [name, array] : arrays)
        write_file(folder / fmt::format("{}{}.npy", file_name_for(name), suffix), format_npy(array));
}

std::string save_workspace(const std::filesystem::path& workspace, const Problem& problem,
                           const ValueIndices& config, const SharedWorkload& workload,
                           const JobResult& job_result)
{
    const ProblemInfo& info = problem.info();
    const std::string values = to_string(problem.space().values(config));
    const std::string summary =
        fmt::format("campaign: {}\nvariables: {}\ndevice: {}\nconfiguration: {}\nseed: {}\n", info.name,
                    to_string(info.variables), info.device.name, values, workload.data().seed);
    const auto folder = workspace / fmt::format("{}-{}", file_name_for(values), digest(summary).substr(0, 6));
    try {
        save_arrays(folder, workload.data().inputs, ".input");
        save_arrays(folder, job_result.outputs, ".output");
        save_arrays(folder, job_result.expected, ".expected");
        write_file(folder / "mismatch.txt", summary + job_result.outcomes[0].message + "\n");
    } catch (const std::runtime_error& error) {
        return fmt::format("the arrays of {} were not saved: {}", values, error.what());
    }
    return fmt::format("the arrays of {} are in {}", values, folder.string());
}

}  // namespace hone::detail
