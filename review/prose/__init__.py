"""Reading English: an instruction, an agent's sentences and an error's message. Each pattern has examples."""
