#pragma once

#include <cstdlib>

#include "backend/opencl/devices.hpp"
#include "base/os/command.hpp"
#include "base/os/system.hpp"
#include "hone/tune.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {

/// The strongest device, or the one in $HONE_DEVICE, so that these tests also run on a GPU.
inline const DeviceContext& tested_device()
{
    // Never destroyed: Oclgrind writes to freed memory if it is called while the process exits.
    static const auto* const device = [] {
        // Saving a binary would double the time of each build.
        setenv("HONE_PROGRAM_CACHE", "off", 1);
        return new DeviceContext(open_device(select_devices(describe_all_devices(), "").front().index));
    }();
    return *device;
}

/// Checks each number from `first` to before `end`. The subcases "part 0" to "part 3" can run side by side.
template <class Check>
void check_in_parts(unsigned first, unsigned end, const Check& check)
{
    constexpr unsigned parts = 4;
    for (unsigned part = 0; part < parts; ++part) {
        SUBCASE(("part " + std::to_string(part)).c_str())
        {
            for (unsigned number = first + part; number < end; number += parts)
                check(number);
        }
    }
}

/// Runs a case of a test program, which is otherwise skipped, on that simulator.
inline void check_under_oclgrind(const std::string& program,
                                 const std::string& name = "the sample for Oclgrind")
{
    const CommandResult result =
        run_command({{"oclgrind", "--data-races", "--check-api", build_path(program).string(), "--no-skip",
                      "--test-case=" + name},
                     {{"HONE_DEVICE", "Oclgrind"}}},
                    600);
    CHECK_CONTAINS(result.out, "1 passed");
    CHECK(result.exit.is_success());
    CHECK(result.err == "");
}

}  // namespace hone::detail
