from hone.kernel_tuner.observers.observer import BenchmarkObserver


class RegisterObserver(BenchmarkObserver):
    """The registers that each thread of a kernel takes."""

    def get_results(self) -> dict[str, int]:
        return {"num_regs": self.dev.num_regs}
