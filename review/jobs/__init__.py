"""The questions about a job: its score, why it lost, how it compares with another, and what has come back."""
