#pragma once

#include "base/os/command.hpp"

namespace hone::detail {

/// `command` as the words after mpirun's own, for ranks on this machine that talk through shared memory.
inline Command under_mpirun(int ranks, Command command)
{
    command.arguments.insert(command.arguments.begin(),
                             {"mpirun", "--oversubscribe", "--bind-to", "none", "-n", std::to_string(ranks)});
    command.environment.set("OMPI_ALLOW_RUN_AS_ROOT", "1");
    command.environment.set("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
    // Every rank is local, but mpirun will not start without a remote shell to name.
    command.environment.set("OMPI_MCA_plm_rsh_agent", "false");
    command.environment.set("OMPI_MCA_pml", "ob1");
    command.environment.set("OMPI_MCA_btl", "self,vader");
    // Containers forbid reading another process's memory.
    command.environment.set("OMPI_MCA_btl_vader_single_copy_mechanism", "none");
    return command;
}

}  // namespace hone::detail
