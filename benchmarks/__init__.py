"""Speed and accuracy measurements. `docs/benchmarks.md` has the commands and the current figures."""
