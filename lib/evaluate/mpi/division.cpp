#include "evaluate/mpi/division.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/format.h>

#include "evaluate/pool/pool.hpp"
#include "plan/likeness.hpp"

namespace hone::detail {
namespace {

/// Ranks that see the same devices get some each; if there are too few, one each.
std::vector<RankShare> deal_devices(const std::vector<RankProfile>& profiles, const Device& model)
{
    struct Rivals {
        std::vector<Device> devices;
        std::vector<int> ranks;
    };
    std::map<std::tuple<std::string, std::string, std::vector<int>>, Rivals> groups;
    for (std::size_t rank = 0; rank < profiles.size(); ++rank) {
        const RankProfile& profile = profiles[rank];
        std::vector<Device> devices = profile.devices;
        std::erase_if(devices, [&](const Device& device) {
            return likeness(device, model) != Likeness::interchangeable;
        });
        if (devices.empty())
            continue;
        std::vector<int> indices(devices.size());
        std::ranges::transform(devices, indices.begin(), &Device::index);
        Rivals& group = groups[{profile.host, profile.visibility, indices}];
        group.devices = std::move(devices);
        group.ranks.push_back(static_cast<int>(rank));
    }
    std::vector<RankShare> shares;
    for (const auto& entry : groups) {
        const auto& [devices, ranks] = entry.second;
        for (std::size_t place = 0; place < ranks.size(); ++place) {
            RankShare& share = shares.emplace_back(RankShare{ranks[place]});
            for (std::size_t i = place % devices.size(); i < devices.size(); i += ranks.size())
                share.devices.push_back(devices[i]);
        }
    }
    std::ranges::sort(shares, {}, &RankShare::rank);
    return shares;
}

template <class Range, class Key = std::identity>
bool intersect(const Range& left, const Range& right, Key key = {})
{
    return std::ranges::find_first_of(left, right, {}, key, key) != left.end();
}

/// How many ranks draw on what one rank draws on, itself included.
struct Crowding {
    std::size_t memory = 0;
    std::size_t cores = 0;
    std::size_t device = 0;
    int first_on_device = 0;
};

Crowding crowding_of(const RankShare& share, const std::vector<RankShare>& shares,
                     const std::vector<RankProfile>& profiles)
{
    Crowding crowding;
    const RankProfile& own = profiles[share.rank];
    for (const RankShare& other : shares) {
        const RankProfile& theirs = profiles[other.rank];
        if (theirs.host != own.host)
            continue;
        ++crowding.memory;
        crowding.cores += other.rank == share.rank || intersect(own.cores, theirs.cores) ? 1 : 0;
        // A host's CPU devices are one processor, whatever the driver lists.
        const bool is_shared =
            share.devices[0].type == "cpu" ||
            (own.visibility == theirs.visibility && intersect(share.devices, other.devices, &Device::index));
        if (is_shared && crowding.device++ == 0)
            crowding.first_on_device = other.rank;
    }
    return crowding;
}

}  // namespace

Division divide(const std::vector<RankProfile>& profiles, const Device& model, const std::string& job_name)
{
    Division division{deal_devices(profiles, model)};
    std::optional<std::string> sharing, confinement;
    for (RankShare& share : division.shares) {
        const RankProfile& profile = profiles[share.rank];
        const Crowding crowding = crowding_of(share, division.shares, profiles);
        std::vector<Device> portions = share.devices;
        for (Device& portion : portions)
            portion.global_mem_size /= crowding.device;
        share.compilers =
            compiler_count(portions, {std::max<std::size_t>(profile.usable_cores / crowding.cores, 1),
                                      profile.memory_bytes / crowding.memory});
        if (crowding.device > 1)
            share.timing_lock = fmt::format("hone-{}-{}.lock", job_name, crowding.first_on_device);
        if (crowding.device > 1 && !sharing)
            sharing =
                fmt::format("{} ranks on {} share {}. They take turns to time, but one's builds and checks "
                            "can disturb another's times; start at most one rank for each device",
                            crowding.device, profile.host, model.name);
        if (crowding.memory * profile.cores.size() < profile.unbound_cores && !confinement)
            confinement =
                fmt::format("mpirun bound rank {} and its compilers to {} of the cores of {}; give it "
                            "--bind-to none",
                            share.rank, profile.cores.size(), profile.host);
    }
    for (const auto& notice : {sharing, confinement})
        if (notice)
            division.notices.push_back(*notice);
    return division;
}

}  // namespace hone::detail
