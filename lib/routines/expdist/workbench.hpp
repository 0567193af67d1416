#pragma once

#include <deque>
#include <map>

#include "backend/executor.hpp"
#include "backend/opencl/cl.hpp"

namespace hone::detail {

/// ExpDist's buffers, which grow with the clouds and outlast a call, and an Executor for each series of
/// kernels that it has run. Each step follows all before it, on an out-of-order queue too.
class ExpDistWorkbench : private Stream {
public:
    explicit ExpDistWorkbench(cl_command_queue queue);
    ExpDistWorkbench(const ExpDistWorkbench&) = delete;
    ExpDistWorkbench& operator=(const ExpDistWorkbench&) = delete;
    ~ExpDistWorkbench() override;

    [[nodiscard]] cl_command_queue queue() const { return queue_(); }
    [[nodiscard]] const Device& device() const { return device_.info; }

    /// This and `upload` give the input of this name its memory, until the next call of either.
    void borrow(const std::string& name, cl_mem memory) { memory_[name] = memory; }
    void upload(const std::string& name, Bytes content);

    /// Takes a plan with one program.
    void load(Plan plan, const cl::Program& program);

    /// Enqueues that plan. Its outputs and scratch are the workbench's own buffers.
    void run();

    /// Waits, and returns the start of an input or output.
    [[nodiscard]] Array read(const std::string& name, DataType type, Shape shape);

private:
    struct Owned {
        cl::Buffer buffer;
        std::uint64_t size_bytes = 0;
    };

    cl_mem own(const std::string& name, std::uint64_t size_bytes);
    void launch(const Kernel& kernel, const Launch& launch, RunPlace place) override;
    void keep_order() const;

    cl::CommandQueue queue_;
    DeviceContext device_;
    bool is_out_of_order_;
    std::map<std::string, Owned> owned_;
    std::map<std::string, cl_mem> memory_;
    std::map<std::pair<cl_program, std::string>, Executor> executors_;  ///< by program and kernels
    Executor* loaded_ = nullptr;
    std::deque<Bytes> in_flight_;  ///< what uploads may still be reading
};

}  // namespace hone::detail
