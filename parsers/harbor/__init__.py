"""What Harbor records beside a transcript: the result, the task and the verifier's output."""
