from hone.kernel_tuner.observers.observer import BenchmarkObserver, IterationObserver, OutputObserver

__all__ = ["BenchmarkObserver", "IterationObserver", "OutputObserver"]
