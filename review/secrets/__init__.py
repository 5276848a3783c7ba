"""Finding the secrets in a trial's whole texts, and masking them in whatever is made from those texts."""
