"""What casts doubt on a pass: a look at what the agent was not given, or a change to what judges it."""
