#include "evaluate/mpi/transport.hpp"

#include <algorithm>
#include <thread>

#include <fmt/format.h>

#include "base/os/system.hpp"
#include "evaluate/pool/worker_link.hpp"

namespace hone::detail {

std::unique_ptr<Transport> join_job(const JobPlace& announced)
{
    // Rank 0 may not know whether there are others. If there are, they know, and refuse.
    const auto stay_alone = [&](const std::string& reason) {
        if (announced.size == 1)
            return nullptr;
        throw InputError(fmt::format("started as {}{} ranks, but {}; run one process, or set "
                                     "HONE_MPI=off to let each tune on its own",
                                     announced.size, announced.may_be_larger ? " or more" : "", reason));
    };
    const auto path = std::filesystem::absolute(worker_path()).replace_filename("hone-mpi.so");
    if (!std::filesystem::exists(path))
        return stay_alone(fmt::format("this build has no MPI (there is no {}; configure with -Dmpi=enabled)",
                                      path.string()));
    auto* const join = SharedLibrary(path.c_str()).find<Transport*()>("hone_join_job");
    if (join == nullptr)
        return stay_alone(fmt::format("{} cannot be loaded (ldd shows which MPI it needs)", path.string()));
    std::unique_ptr<Transport> transport(join());
    if (transport->place().size == 1)
        return stay_alone("MPI sees only one (use the launcher of the MPI that Hone was built with, or give "
                          "srun --mpi=pmix)");
    return transport;
}

std::optional<JobResult> Pacer::pause(Evaluator* evaluator)
{
    using namespace std::chrono_literals;
    // A large message moves a piece at each poll.
    if (transport_.is_busy()) {
        std::this_thread::sleep_for(50us);
        return evaluator != nullptr ? evaluator->wait(0ms) : std::nullopt;
    }
    const std::chrono::milliseconds length(static_cast<int>(std::clamp(idle_.elapsed_ms() / 8, 1.0, 10.0)));
    if (evaluator != nullptr)
        return evaluator->wait(length);
    std::this_thread::sleep_for(length);
    return std::nullopt;
}

}  // namespace hone::detail
