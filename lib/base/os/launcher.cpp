#include "base/os/launcher.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <sched.h>

#include "base/os/system.hpp"

namespace hone::detail {
namespace {

std::optional<int> number_variable(const char* name)
{
    const std::string text = environment_variable(name).value_or("");
    int number = 0;
    const bool is_read = std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc{};
    return is_read ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<JobPlace> place_in_job()
{
    constexpr std::array<std::array<const char*, 2>, 4> launchers{{
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE"},
    }};
    for (const auto& [rank_name, size_name] : launchers)
        if (const auto rank = number_variable(rank_name), size = number_variable(size_name); rank && size)
            return *size > 1 ? std::optional(JobPlace{*rank, *size}) : std::nullopt;

    // Slurm comes last, since another launcher may start its daemons with srun. SLURM_NTASKS would not do: a
    // batch script has it too.
    const int step_size = number_variable("SLURM_STEP_NUM_TASKS").value_or(1);
    if (!environment_variable("PMIX_NAMESPACE").value_or("").starts_with("slurm"))
        for (const char* rank_name : {"PMIX_RANK", "PALS_RANKID", "ALPS_APP_PE", "PMI_RANK", "PMI_ID"})
            if (const auto rank = number_variable(rank_name))
                return JobPlace{
                    *rank, std::max({*rank + 1, number_variable("PALS_LOCAL_SIZE").value_or(1), step_size}),
                    true};
    const auto rank = number_variable("SLURM_PROCID");
    return rank && step_size > 1 ? std::optional(JobPlace{*rank, step_size}) : std::nullopt;
}

bool is_launcher_variable(std::string_view name)
{
    constexpr std::array prefixes{
        "OMPI_",        "ORTE_",        "PMIX_",        "PMI_",        "PRTE_",         "HYDRA_",
        "MPI_LOCAL",    "MV2_COMM_",    "SLURM_PROCID", "SLURM_STEP",  "SLURM_LOCALID", "SLURM_PMIX",
        "SLURM_NTASKS", "SLURM_NPROCS", "PALS_",        "ALPS_APP_PE", "JSM_NAMESPACE_"};
    return std::ranges::any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

std::vector<int> allowed_cores()
{
    std::vector<int> cores;
    cpu_set_t allowed;
    if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        for (int core = 0; core < CPU_SETSIZE; ++core)
            if (CPU_ISSET(core, &allowed))
                cores.push_back(core);
    return cores;
}

}  // namespace hone::detail
