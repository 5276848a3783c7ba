"""The true verdict and, once the rules and the reviewer have spoken, the attribution and the title."""
