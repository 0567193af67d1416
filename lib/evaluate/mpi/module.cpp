// The only code that calls MPI. As a module of its own, it leaves Hone's programs and library free of libmpi.

#include <algorithm>
#include <cstdint>
#include <list>
#include <set>

#define OMPI_SKIP_MPICXX 1
#define MPICH_SKIP_MPICXX 1
#include <mpi.h>

#include "evaluate/mpi/transport.hpp"
#include "hone/export.hpp"

namespace hone::detail {
namespace {

/// MPI counts in ints, so a longer message goes as its size and then its pieces.
constexpr std::size_t piece_bytes = std::size_t{16} << 20;
enum MessageTag : int { whole_tag, size_tag, piece_tag };

bool is_complete(std::vector<MPI_Request>& requests)
{
    int is_done = 0;
    MPI_Testall(static_cast<int>(requests.size()), requests.data(), &is_done, MPI_STATUSES_IGNORE);
    return is_done != 0;
}

int piece_at(std::size_t offset, std::size_t size)
{
    return static_cast<int>(std::min(piece_bytes, size - offset));
}

/// An error in MPI ends the job, through MPI's default handler.
class MpiTransport : public Transport {
public:
    MpiTransport()
    {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &place_.rank);
        MPI_Comm_size(MPI_COMM_WORLD, &place_.size);
    }

    ~MpiTransport() override
    {
        for (Outgoing& out : outgoing_)
            MPI_Waitall(static_cast<int>(out.requests.size()), out.requests.data(), MPI_STATUSES_IGNORE);
        MPI_Finalize();
    }

    JobPlace place() const override { return place_; }
    bool is_busy() const override { return !outgoing_.empty() || !incoming_.empty(); }

    void send(int rank, std::shared_ptr<const std::vector<std::byte>> bytes) override
    {
        Outgoing& out = outgoing_.emplace_back(Outgoing{bytes->size(), std::move(bytes)});
        const auto post = [&](const void* data, int count, int tag) {
            MPI_Isend(data, count, MPI_BYTE, rank, tag, MPI_COMM_WORLD, &out.requests.emplace_back());
        };
        if (out.size <= piece_bytes)
            return post(out.bytes->data(), piece_at(0, out.size), whole_tag);
        post(&out.size, sizeof out.size, size_tag);
        for (std::size_t offset = 0; offset < out.size; offset += piece_bytes)
            post(out.bytes->data() + offset, piece_at(offset, out.size), piece_tag);
    }

    std::optional<Letter> poll() override
    {
        outgoing_.remove_if([](Outgoing& out) { return is_complete(out.requests); });
        while (start_receiving()) {
        }
        std::set<int> held_up;
        for (auto in = incoming_.begin(); in != incoming_.end(); ++in) {
            if (held_up.insert(in->letter.sender).second && is_complete(in->requests)) {
                Letter letter = std::move(in->letter);
                incoming_.erase(in);
                return letter;
            }
        }
        return std::nullopt;
    }

private:
    struct Outgoing {
        std::uint64_t size = 0;
        std::shared_ptr<const std::vector<std::byte>> bytes;
        std::vector<MPI_Request> requests;
    };
    struct Incoming {
        Letter letter;
        std::vector<MPI_Request> requests;
    };

    bool start_receiving()
    {
        int has_arrived = 0;
        MPI_Status status;
        // A probe that finds nothing is what lets MPI fetch new messages, which only the next one sees.
        for (int probes = 0; probes < 2 && has_arrived == 0; ++probes)
            MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &has_arrived, &status);
        if (has_arrived == 0)
            return false;

        Incoming& in = incoming_.emplace_back(Incoming{{status.MPI_SOURCE}});
        auto& bytes = in.letter.bytes;
        const auto post = [&](std::size_t offset, int tag) {
            MPI_Irecv(bytes.data() + offset, piece_at(offset, bytes.size()), MPI_BYTE, status.MPI_SOURCE, tag,
                      MPI_COMM_WORLD, &in.requests.emplace_back());
        };
        if (status.MPI_TAG == whole_tag) {
            int count = 0;
            MPI_Get_count(&status, MPI_BYTE, &count);
            bytes.resize(count);
            post(0, whole_tag);
            return true;
        }
        std::uint64_t size = 0;
        MPI_Recv(&size, sizeof size, MPI_BYTE, status.MPI_SOURCE, size_tag, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        bytes.resize(size);
        for (std::size_t offset = 0; offset < size; offset += piece_bytes)
            post(offset, piece_tag);
        return true;
    }

    JobPlace place_;
    std::list<Outgoing> outgoing_;
    std::list<Incoming> incoming_;
};

}  // namespace
}  // namespace hone::detail

extern "C" HONE_API hone::detail::Transport* hone_join_job()
{
    return new hone::detail::MpiTransport();
}
