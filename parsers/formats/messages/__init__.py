"""A log of messages in any of the shapes that model APIs and agent frameworks share."""
