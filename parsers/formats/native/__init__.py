"""What the formats share that an agent writes for itself, and that Harbor later converts to ATIF."""
