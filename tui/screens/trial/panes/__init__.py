"""The tabs of the trial screen: a module or a package each."""
