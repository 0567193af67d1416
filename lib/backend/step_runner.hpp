#pragma once

#include "backend/executor.hpp"
#include "plan/step_walker.hpp"

namespace hone::detail {

/// The Executor's part for a plan with steps: it turns them into a stream's commands.
///
/// A command is held back until the next is known. Only then can the stream be told whether it ends the run
/// or a timed stretch, and an event for every command would slow a loop of short launches by a quarter.
class StepRunner : StepVisitor {
public:
    /// The plan and its kernels, by launch, must outlive it.
    StepRunner(const Plan& plan, std::vector<Kernel*> kernels);

    void bind_memory(std::size_t argument, void* handle) { handles_[argument] = handle; }
    void run(Stream& stream, RunPart part);
    [[nodiscard]] const std::vector<std::size_t>& written_by_set_up() const { return written_by_set_up_; }

private:
    struct Command {
        enum class Kind : std::uint8_t { none, launch, fill, copy };

        Kind kind = Kind::none;
        bool is_timed = false;
        std::size_t index = 0;  ///< of the launch, or of the argument that is written
        void* from = nullptr;
        void* to = nullptr;
    };

    /// One of a launch's buffers or images, and what its kernel was last given there.
    struct Passed {
        std::size_t position = 0;
        std::size_t argument = 0;
        void* handle = nullptr;
    };

    void find_set_up();
    void visit(const Step& step, const Launch* sized) override;
    [[nodiscard]] bool has_device() const override { return true; }
    void read(std::size_t buffer, std::size_t offset, std::span<std::byte> content) override;
    void set_arguments(std::size_t launch, const Step& step, const Launch* sized);
    void return_results();
    void hold(const Command& command);
    void release(bool is_last, bool is_next_timed);
    [[nodiscard]] void* memory(std::size_t argument) const { return handles_[holders_[argument]]; }

    const Plan& plan_;
    std::vector<Kernel*> kernels_;
    StepWalker walker_;
    std::vector<Launch> launches_;             ///< with their latest sizes
    std::vector<std::vector<Passed>> passed_;  ///< by launch
    std::vector<bool> is_set_up_;              ///< by step
    std::vector<std::size_t> written_by_set_up_;
    std::vector<void*> handles_;        ///< by argument, as they were bound
    std::vector<std::size_t> holders_;  ///< by argument: the one whose memory it has now
    std::vector<std::size_t> holders_after_set_up_;

    Stream* stream_ = nullptr;
    Command held_;
    Bytes element_;  ///< of the fill that is held
    bool is_in_stretch_ = false;
};

}  // namespace hone::detail
