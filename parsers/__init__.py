"""Files into one immutable `Trial`. Nothing here judges."""
